#include "families/roles.hpp"

#include "case/outputs.hpp"
#include "files/case_reader.hpp"
#include "files/words.hpp"
#include "support/integers.hpp"
#include "support/text.hpp"

#include <fmt/format.h>

namespace tile_verify::family {
namespace {

constexpr Index kMaxFilledCells = Index{1} << 26;

}  // namespace

std::optional<Role> role_of(const Node& buffer) {
  static constexpr auto kRoles = words::list("data", "page_table", "slots", "lengths", "totals", "scratch");
  if (!buffer.has("role") || is_scratch(buffer)) return std::nullopt;
  const Role role = buffer["role"].with(nullptr).choice<Role>("role", kRoles);
  switch (role) {
    case Role::Data: buffer.allow_keys({"role", "values", "unused", "bytes", "writable"}); break;
    case Role::PageTable: buffer.allow_keys({"role", "type", "unused"}); break;
    case Role::Slots: buffer.allow_keys({"role", "type", "negative"}); break;
    case Role::Lengths: buffer.allow_keys({"role", "type", "count", "min", "max", "multiple_of"}); break;
    case Role::Totals: buffer.allow_keys({"role", "type", "of"}); break;
  }
  return role;
}

Type index_type_of(const Node& buffer, Role role) {
  static constexpr auto kIndexTypes = words::list("i8", "i16", "i32", "i64", "u8", "u16", "u32");
  if (!buffer.has("type")) return role == Role::Slots ? Type::I64 : Type::I32;
  return *type_named(kIndexTypes[buffer["type"].one_of("type of index", kIndexTypes)]);
}

Index reach_of(const Tensor& tensor, const Node& where) {
  Index last = tensor.offset;
  for (const Dim& dim : tensor.dims) {
    if (dim.extent <= 0) return 0;
    last = saturating_add(last, saturating_mul(dim.extent - 1, std::max<Index>(dim.stride, 0)));
  }
  if (last / 8 >= limits::kBufferBytes / bits_of(tensor.type))
    where.refuse(fmt::format("its dims reach value {}, and a buffer has at most 1 TiB", last), Refusal::TooLarge);
  return std::max<Index>(last + 1, 0);
}

// Slots decide which table entries are used, and both decide which data is.
void fill_roles(Case& c, std::span<const RoleBuffer> buffers, const Filling& filling, const Document& document) {
  const auto each = [&](Role role, const auto& fill) {
    for (const RoleBuffer& buffer : buffers) {
      Choices choices(filling.seed, static_cast<Index>(buffer.id));
      if (buffer.role == role) fill(buffer, choices);
    }
  };
  each(Role::Slots, [&](const auto& slots, auto& choices) { fill_slots(c, slots, filling.pages_in_order, choices); });
  each(Role::PageTable, [&](const auto& table, auto&) { size_table(c, table); });
  each(Role::Data, [&](const auto& data, auto&) { size_data(c, data); });
  fit_outputs_to_buffers(c);
  validate_in(document, c);
  if (!buffers.empty() && all_cells(c) > kMaxFilledCells)
    Node(document)[has_named_outputs(c) ? "outputs" : "space"].refuse(
        fmt::format("roles fill a space of at most {} cells, and this one has {}", count_text(kMaxFilledCells),
                    count_text(all_cells(c))),
        Refusal::TooLarge);
  each(Role::PageTable,
       [&](const auto& table, auto& choices) { fill_table(c, table, filling.pages_in_order, choices); });
  each(Role::Data, [&](const auto& data, auto& choices) { fill_data(c, data, filling.ordinary_values, choices); });
}

}  // namespace tile_verify::family
