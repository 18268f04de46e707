#include "probes/consumer_family.hpp"

#include <algorithm>

#include "consumers/inputs.hpp"
#include "families/drawing.hpp"
#include "filling.hpp"

namespace tile_verify::probes {
namespace {

Document with_keys_checked(Document document) {
  check_consumer_keys(Node(document));
  return document;
}

// The shrinker ranks members by their space, and that is all it needs of them.
Case read_main_space(const Document& document, family::Scope& scope, const family::Filling& /*filling*/) {
  const Outline outline = read_outline(document, scope);
  return {.space = consumer::inputs_of(outline.made)[outline.is_merge ? 2 : 1].input.space};
}

// A merge is checked as attention, and a refusal must name its own keys.
Refused as_written(const Document& document, const Refused& refused) {
  if (!Node(document).has("merge")) return refused;
  for (const auto& [checked, written] : {std::pair<std::string_view, const char*>{"attention.mask", "merge.lse"},
                                         {"attention.k", "merge.v"},
                                         {"attention.positions", "merge.parts"},
                                         {"attention", "merge"}}) {
    if (refused.place().starts_with(checked))
      return {refused.refusal(), written + refused.place().substr(checked.size()), refused.sentence()};
  }
  return refused;
}

std::vector<ProbeKind> read_kinds(const Node& root) {
  using enum ProbeKind;
  std::vector kinds = !root.has("matmul") ? std::vector{ZeroQuery, OneKey, TwoKeys, FarScores, Normal}
                                          : std::vector{SmallIntegers, OneHot, Normal};
  const std::optional<Node> listed = root.find("probes");
  if (!listed) return kinds;
  std::vector<std::string_view> names(kinds.size());
  std::ranges::transform(kinds, names.begin(), [](ProbeKind kind) { return kProbeNames[std::size_t(kind)]; });
  std::vector<ProbeKind> chosen;
  for (const Node& name : listed->items()) chosen.push_back(kinds[name.one_of("probe", names)]);
  if (chosen.empty()) listed->refuse("name at least one probe");
  std::ranges::sort(chosen);
  return chosen;
}

}  // namespace

ConsumerFamily::ConsumerFamily(Document document) : template_(with_keys_checked(std::move(document)), read_main_space) {
  const Node root(template_.document());
  kinds_ = read_kinds(root);
  is_attention_ = !root.has("matmul");
  family::require_drawable(template_);
  if (const auto limit =
          is_attention_ ? root[root.has("merge") ? "merge" : "attention"].find("score_limit") : std::nullopt) {
    score_limit_ = limit->real();
    if (!(score_limit_ >= 1)) limit->refuse_as_not("a number of 1 or more");
  }
  for (const auto& [name, buffer] : root["buffers"].members())
    has_probes_ |= family::role_of(buffer) == family::Role::Data;
  is_one_case_ = family::is_one_case(template_);
  make(draw(0, 0));
}

std::vector<Recipe> ConsumerFamily::recipes() const {
  std::vector<Recipe> recipes;
  for (ProbeKind kind : kinds_) {
    for (int nans = 0; nans < (is_attention_ ? 4 : 1); ++nans)
      recipes.push_back({kind, (nans & 2) == 0, (nans & 1) == 0, score_limit_});
  }
  return recipes;
}

ProbeDraw ConsumerFamily::draw(std::uint64_t seed, Index index) const {
  family::Member member = family::draw_member(template_, seed, index);
  // NaN shows more, but an integer type has none, and a maximum ignores one.
  Choices choices(member.draw.filling.seed, 1);
  const bool key_decoys = choices.chance(30);
  const bool value_decoys = choices.chance(30);
  return {std::move(member), {kinds_[index % std::ssize(kinds_)], key_decoys, value_decoys, score_limit_}};
}

Probe ConsumerFamily::make(const ProbeDraw& draw) const {
  const Document& document = template_.document();
  family::Scope scope(template_.declarations(), family::replaying(draw.member.draw.picks));
  try {
    scope.resolve();
    ConsumerCase made = fill_outline(read_outline(document, scope), draw.member.draw.filling, draw.recipe);
    return {std::move(made), family::integers_in(scope, template_.declarations())};
  } catch (const Refused& refused) {
    throw family::RefusedMember(document, as_written(document, refused), draw.member.variables);
  }
}

Reference ConsumerFamily::reference_of(const Probe& probe) const {
  try {
    return tile_verify::reference_of(probe.consumer_case());
  } catch (const Refused& refused) {
    throw template_.document().locate(as_written(template_.document(), refused));
  }
}

}  // namespace tile_verify::probes
