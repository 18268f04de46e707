#include "families/template.hpp"

#include "families/other_files.hpp"
#include "families/roles.hpp"
#include "families/scope.hpp"
#include "files/case_reader.hpp"
#include "files/words.hpp"

namespace tile_verify::family {
namespace {

Case read_member(const Document& document, Scope& scope, const Filling& filling) {
  std::vector<RoleBuffer> to_fill;
  std::uint32_t buffers_read = 0;
  const auto read_any_buffer = [&](std::string_view name, const Node& node) -> Buffer {
    return read_buffer_or_role(name, node, static_cast<BufferId>(buffers_read++), scope, to_fill);
  };
  Case c = read_case(Node(document, &scope), read_any_buffer, words::kFamilyKeys);
  fill_roles(c, to_fill, filling, document);
  return c;
}

auto naming_variables(const Document& document, const Scope& scope, const auto& run) {
  try {
    return run();
  } catch (const Refused& refused) {
    throw RefusedMember(document, refused, scope.picks_text());
  }
}

Declarations checked_declarations(const Document& document) {
  check_root_keys(Node(document), words::kFamilyKeys);
  return read_declarations(Node(document));
}

}  // namespace

RefusedMember::RefusedMember(const Document& document, const Refused& cause, const std::string& variables)
    : Refused(document.locate(
          {cause.refusal(), cause.place(), cause.sentence() + (variables.empty() ? "" : " (with " + variables + ")")})),
      cause_(cause) {}

Template::Template(Document document)
    : document_(std::move(document)), declarations_(checked_declarations(document_)), reader_(read_member) {}

Template::Template(Document document, MemberReader reader)
    : document_(std::move(document)), declarations_(read_declarations(Node(document_))), reader_(reader) {}

std::optional<Node> Template::objection_to(const Picker& picker) const {
  Scope scope(declarations_, picker);
  return naming_variables(document_, scope, [&] { return scope.resolve(); });
}

std::optional<Member> Template::make(const Picker& picker, const Filling& filling) const {
  Scope scope(declarations_, picker);
  return naming_variables(document_, scope, [&]() -> std::optional<Member> {
    if (scope.resolve()) return std::nullopt;
    Case made = reader_(document_, scope, filling);
    return Member{{scope.picks(), filling}, std::move(made), scope.picks_text()};
  });
}

}  // namespace tile_verify::family
