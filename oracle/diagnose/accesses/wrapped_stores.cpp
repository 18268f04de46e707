#include "accesses/wrapped_stores.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <unordered_map>

#include "case/outputs.hpp"
#include "diagnose/words.hpp"
#include "support/text.hpp"

namespace tile_verify::diagnosis {

Suspects causes_of_far_stores(const Evidence& evidence, std::span<const Index> bytes) {
  constexpr Index kMostCells = Index{1} << 20;
  const Case& c = evidence.of();
  const Index size = output_element_bytes(c);
  if (bytes.empty() || output_size(c) <= Index{1} << 31) return {};
  std::unordered_map<std::uint32_t, Index> wrong_by_low_bits;
  for (Index i = 0; i < std::min(std::ssize(evidence.wrong_cells()), kMostCells); ++i)
    wrong_by_low_bits.emplace(static_cast<std::uint32_t>(evidence.wrong(i).element * size), i);
  const auto is_a_turn_away = [&](Index byte) { return wrong_by_low_bits.contains(static_cast<std::uint32_t>(byte)); };
  if (!std::ranges::all_of(bytes, is_a_turn_away)) return {};
  const Sample meant = evidence.wrong(wrong_by_low_bits.at(static_cast<std::uint32_t>(bytes.front())));
  const Index turns = (bytes.front() >> 32) - (meant.element * size >> 32);
  if (turns == 0) return {};
  return {{Cause::WrappedOffset,
           fmt::format("the store for {} went exactly {} x 2^32 bytes too {}: its offset wrapped in 32 bits",
                       output_text(c, *meant.cell), count_text(std::abs(turns)), turns < 0 ? "low" : "high")}};
}

}  // namespace tile_verify::diagnosis
