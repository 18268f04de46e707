// What every kind of file with variables and roles needs: a read's, a consumer's or a quantizer's.
#pragma once

#include <map>

#include "campaign/subject.hpp"
#include "families/roles.hpp"
#include "families/scope.hpp"
#include "families/template.hpp"
#include "files/json_text.hpp"

namespace tile_verify::family {

using Integers = std::map<std::string, Index, std::less<>>;

// One that has a role to fill is empty for now, and is added to `roles`.
Buffer read_buffer_or_role(std::string_view name, const Node& node, BufferId id, Scope& scope,
                           std::vector<RoleBuffer>& roles);

// Nothing is drawn: the file is one case, such as a saved failure.
bool is_one_case(const Template& family);

// The variables whose value is one integer.
Integers integers_in(Scope& scope, const Declarations& declarations);
// These two throw a BadInput that suggests the nearest name.
Index integer_named(const Integers& variables, std::string_view name);
const Buffer& buffer_named(std::span<const Buffer> buffers, std::string_view name);

// The parts of a saved case that keeps its variables, for a launch elsewhere to read.
JsonText variables_json(const Integers& variables);
JsonText buffers_json(std::vector<Buffer> buffers, const std::filesystem::path& file, Buffers place);
JsonText launches_json(const Case& c, const std::filesystem::path& file);

}  // namespace tile_verify::family
