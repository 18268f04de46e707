#include "families/other_files.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <set>

#include "families/drawing.hpp"
#include "files/case_reader.hpp"
#include "files/case_writer.hpp"
#include "files/npy.hpp"
#include "support/escape.hpp"
#include "support/spelling.hpp"

namespace tile_verify::family {
namespace {

// A pool that is larger is mostly filler, and stays a description.
constexpr Index kMostBytesBeside = Index{1} << 30;

// In a file with variables, a lone '{' would start an expression.
UserKernel with_braces_doubled(UserKernel kernel) {
  for (std::string& flag : kernel.flags) {
    for (std::size_t at = 0; (at = flag.find('{', at)) != std::string::npos; at += 2) flag.insert(at, 1, '{');
  }
  for (UserKernel& next : kernel.followed_by) next = with_braces_doubled(std::move(next));
  return kernel;
}

[[noreturn]] void refuse_name(std::string_view what, std::string_view name, std::span<const std::string_view> names) {
  throw BadInput(fmt::format("there is no {} {}; {}", what, excerpt(name), suggestion(name, names)));
}

}  // namespace

Buffer read_buffer_or_role(std::string_view name, const Node& node, BufferId id, Scope& scope,
                           std::vector<RoleBuffer>& roles) {
  const std::optional<Role> role = role_of(node);
  if (!role) return read_buffer(name, node);
  const Type type = index_type_of(node, *role);
  if (role == Role::Lengths || role == Role::Totals)
    return {std::string(name), store_integers(type, scope.value_of(name).items, node)};
  roles.push_back({id, *role, node});
  return {std::string(name), StoredBytes::owning({}, type), {}, read_buffer_use(node)};
}

bool is_one_case(const Template& family) {
  const auto has_role = [](const auto& member) { return role_of(member.second).has_value(); };
  const auto is_fixed = [](const Pick& pick) { return pick.domain.steps() == 0; };
  return std::ranges::none_of(Node(family.document())["buffers"].members(), has_role) &&
         std::ranges::all_of(draw_member(family, 0, 0).draw.picks, is_fixed);
}

Integers integers_in(Scope& scope, const Declarations& declarations) {
  Integers variables;
  for (const std::string& name : declarations.names) {
    try {
      if (const Value& value = scope.value_of(name); !value.is_list) variables.emplace(name, value.items[0]);
    } catch (const Refused&) {
      continue;  // A word or a float.
    }
  }
  return variables;
}

Index integer_named(const Integers& variables, std::string_view name) {
  if (const auto found = variables.find(name); found != variables.end()) return found->second;
  std::vector<std::string_view> names;
  for (const auto& [known, value] : variables) names.emplace_back(known);
  refuse_name("integer variable", name, names);
}

const Buffer& buffer_named(std::span<const Buffer> buffers, std::string_view name) {
  if (const auto found = std::ranges::find(buffers, name, &Buffer::name); found != buffers.end()) return *found;
  std::vector<std::string_view> names(buffers.size());
  std::ranges::transform(buffers, names.begin(), &Buffer::name);
  refuse_name("buffer", name, names);
}

// The fields "head.size" and "head.count" go back into a choice of one record.
JsonText variables_json(const Integers& variables) {
  JsonText json = JsonText::object();
  std::map<std::string, JsonText> records;
  for (const auto& [name, value] : variables) {
    const std::size_t dot = name.find('.');
    if (dot == std::string::npos) {
      json.add(name, value);
    } else {
      records.try_emplace(name.substr(0, dot), JsonText::object()).first->second.add(name.substr(dot + 1), value);
    }
  }
  for (const auto& [name, record] : records) json.add(name, JsonText::list({record}));
  return json;
}

JsonText buffers_json(std::vector<Buffer> buffers, const std::filesystem::path& file, Buffers place) {
  if (place == Buffers::Inside) move_large_buffers_to_files(buffers, file);
  JsonText json = JsonText::object();
  std::set<std::string> taken;
  for (const Buffer& buffer : buffers) {
    if (place == Buffers::Inside || buffer.size() > kMostBytesBeside || buffer.use != BufferUse::ReadOnly) {
      json.add(buffer.name, buffer_json(buffer, file.parent_path()));
      continue;
    }
    std::string name = file.stem().string() + "." + file_name_from(buffer.name);
    while (!taken.insert(name).second) name += '_';
    name += ".npy";
    Bytes bytes(static_cast<std::size_t>(buffer.size()));
    buffer.read(0, bytes);
    write_npy(file.parent_path() / name, "|u1", {buffer.size()}, bytes);
    json.add(buffer.name, JsonText::object().add("file", JsonText::string(name)));
  }
  return json;
}

JsonText launches_json(const Case& c, const std::filesystem::path& file) {
  return kernel_json(c, with_braces_doubled(*c.kernel), file.parent_path());
}

}  // namespace tile_verify::family
