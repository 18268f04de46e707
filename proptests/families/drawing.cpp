#include "families/drawing.hpp"

#include "campaign/case_source.hpp"
#include "support/spelling.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <map>

namespace tile_verify::family {
namespace {

constexpr int kTrialDraws = 2000;
constexpr int kLeastAccepted = 20;
constexpr int kMaxAttempts = 100'000;  // For one case. At the rate above, they never run out.

Picker drawing(Choices& choices) {
  return [&choices](const Pick& pick, std::span<const Index> landmarks) {
    return draw_from(pick.domain, landmarks, choices);
  };
}

std::string objection_text(const Node& objection) {
  return objection.is_text() ? fmt::format("{} fails {}", objection.place(), excerpt(objection.raw_text()))
                             : objection.place() + " is an empty range";
}

void require_enough_accepted(const Template& family) {
  Choices choices(0, -1);
  std::map<std::string, int> objections;
  int accepted = 0;
  for (int i = 0; i < kTrialDraws; ++i) {
    const std::optional<Node> objection = family.objection_to(drawing(choices));
    if (objection) ++objections[objection_text(*objection)];
    if (!objection && ++accepted == kLeastAccepted) return;
  }
  const auto worst = std::ranges::max_element(objections, {}, [](const auto& entry) { return entry.second; });
  throw NothingToDraw(
      fmt::format("{}: the preconditions reject nearly everything: {} of {} draws passed, and in {} of them {}. "
                  R"(Build the rule into the variables, with "multiple_of", a list of choices or an expression.)",
                  family.document().name(), accepted, kTrialDraws, worst->second, worst->first));
}

// Then the values of the variables would only distract from the mistake.
bool refused_whatever_is_drawn(const Template& family, const Refused& cause) {
  for (Index index = 1; index <= 8; ++index) {
    try {
      draw_member(family, 0, index);
      return false;
    } catch (const RefusedMember& other) {
      if (other.cause().sentence() != cause.sentence()) return false;
    }
  }
  return true;
}

}  // namespace

Member draw_member(const Template& family, std::uint64_t seed, Index index) {
  Choices choices(seed, index);
  const Filling filling{choices.bits()};
  for (int attempt = 0; attempt < kMaxAttempts; ++attempt) {
    if (std::optional<Member> made = family.make(drawing(choices), filling)) return std::move(*made);
  }
  throw NothingToDraw(
      fmt::format("{}: the preconditions rejected {} draws in a row", family.document().name(), kMaxAttempts));
}

void require_drawable(const Template& family) {
  try {
    require_enough_accepted(family);
    draw_member(family, 0, 0);
  } catch (const RefusedMember& refused) {
    if (refused_whatever_is_drawn(family, refused.cause())) throw refused.cause();
    throw;
  }
}

}  // namespace tile_verify::family
