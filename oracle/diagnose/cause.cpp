#include "cause.hpp"

#include <algorithm>
#include <array>

#include "diagnose/words.hpp"
#include "support/text.hpp"

namespace tile_verify::diagnosis {
namespace {

constexpr auto kCauseNames = std::to_array<std::string_view>({"another page",
                                                              "narrow page id",
                                                              "wild table entry",
                                                              "wrapped offset",
                                                              "stride from the shape",
                                                              "ignored offset",
                                                              "neighbouring cell",
                                                              "field order",
                                                              "another group's scale",
                                                              "mask edge",
                                                              "ignored mask",
                                                              "masked value times zero",
                                                              "masked fill",
                                                              "never written",
                                                              "tail store",
                                                              "sign extension",
                                                              "unsigned zero point",
                                                              "wrong type",
                                                              "wrong decoding step",
                                                              "special code",
                                                              "order of operations",
                                                              "rounding",
                                                              "sign of zero",
                                                              "flushed subnormals",
                                                              "grid rounded down",
                                                              "grid fold",
                                                              "swizzle",
                                                              "unclamped run",
                                                              "share rounded down",
                                                              "spread",
                                                              "digit order",
                                                              "reversal",
                                                              "unclamped route",
                                                              "stream-K start",
                                                              "step range",
                                                              "step order",
                                                              "spare worker",
                                                              "table overrun",
                                                              "tail load",
                                                              "misaligned vector",
                                                              "missing barrier",
                                                              "missing wait",
                                                              "divergent barrier"});
static_assert(kCauseNames.size() == static_cast<std::size_t>(Cause::DivergentBarrier) + 1);

}  // namespace

std::string_view name_of(Cause cause) { return kCauseNames.at(static_cast<std::size_t>(cause)); }

std::span<const std::string_view> cause_names() { return kCauseNames; }

Finding choose(Suspects suspects) {
  constexpr double kOddsOverRival = 4;  // 16 times likelier.
  if (suspects.empty()) return {};
  std::ranges::stable_sort(suspects, std::greater{}, [](const Suspect& one) { return std::pair(one.depth, one.odds); });
  // A deep suspect that could be chance gives way to a shallower one that could not.
  const auto best = std::ranges::find_if(suspects, &Suspect::is_convincing);
  std::vector<std::string> names;
  for (const Suspect& other : suspects) {
    const bool in_play = best == suspects.end()
                             ? other.depth == suspects[0].depth
                             : other.depth >= best->depth && other.odds > best->odds - kOddsOverRival;
    if (in_play && std::ranges::count(names, name_of(other.cause)) == 0) names.emplace_back(name_of(other.cause));
  }
  if (best == suspects.end()) return {.text = "so few distinct values could fit by chance: " + joined(names, ", or ")};
  if (names.size() > 1) return {.text = "these fit equally well: " + joined(names, ", or ")};
  return {best->cause, best->text + (best->mechanism.empty() ? "" : ", as if " + best->mechanism)};
}

void cross_examine(Suspects& suspects, const Suspects& elsewhere) {
  const bool is_telling = std::ranges::any_of(elsewhere, &Suspect::is_convincing);
  std::erase_if(suspects, [&](const Suspect& one) {
    return (is_telling || one.depth == Depth::Vague) && std::ranges::count(elsewhere, one.cause, &Suspect::cause) == 0;
  });
  for (Suspect& one : suspects) {
    for (const Suspect& other : elsewhere) {
      if (other.cause == one.cause && !one.is_convincing()) one.odds = std::max(one.odds, other.odds);
    }
  }
}

}  // namespace tile_verify::diagnosis
