// Buffers that a family describes by what they are for.
#pragma once

#include "families/picks.hpp"
#include "files/node.hpp"

#include <tile_verify/case.hpp>

namespace tile_verify::family {

enum class Role : std::uint8_t { Data, PageTable, Slots, Lengths, Totals };

// None for a buffer in one of a plain case's forms, as scratch is. Refuses a key that the role does not take.
std::optional<Role> role_of(const Node& buffer);

// A buffer whose size and contents follow from the tensors that read it.
struct RoleBuffer {
  BufferId id{};
  Role role = Role::Data;
  Node node;
};

// The type that a role's indices have, unless a tensor says otherwise.
Type index_type_of(const Node& buffer, Role role);

// Sizes and fills the buffers of a case that has been read, and validates it.
void fill_roles(Case& c, std::span<const RoleBuffer> buffers, const Filling& filling, const Document& document);

// The values, from its buffer's start, that a tensor's dims can reach.
Index reach_of(const Tensor& tensor, const Node& where);

// What fill_roles is made of. The first three work on a case that is not yet valid.
void fill_slots(Case& c, const RoleBuffer& slots, bool in_order, Choices& choices);
void size_table(Case& c, const RoleBuffer& table);
void size_data(Case& c, const RoleBuffer& data);
void fill_table(Case& c, const RoleBuffer& table, bool in_order, Choices& choices);
void fill_data(Case& c, const RoleBuffer& data, bool ordinary, Choices& choices);

}  // namespace tile_verify::family
