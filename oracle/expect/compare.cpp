#include "expect/compare.hpp"

#include <algorithm>
#include <cstring>

#include "expect/allowance.hpp"
#include "expect/contract.hpp"
#include "model/output.hpp"
#include "model/window.hpp"

namespace tile_verify {

std::vector<Index> differing_elements(const Case& c, std::span<const std::uint8_t> expected,
                                      std::span<const std::uint8_t> actual) {
  // Nearly every block is equal, and memcmp sees that fastest.
  constexpr std::size_t kBlockBytes = 256;
  const int size = output_element_bytes(c);
  std::vector<Index> differing;
  for (std::size_t start = 0; start < expected.size(); start += kBlockBytes) {
    const std::size_t length = std::min(kBlockBytes, expected.size() - start);
    if (std::memcmp(&expected[start], &actual[start], length) == 0) continue;
    for (auto i = static_cast<Index>(start) / size; i < static_cast<Index>(start + length) / size; ++i) {
      if (!same_element(c.output.type, model::element_at(expected, size, i), model::element_at(actual, size, i)))
        differing.push_back(i);
    }
  }
  return differing;
}

bool same_element(OutputType type, std::uint32_t expected, std::uint32_t actual) {
  return expected == actual || (is_nan(type, expected) && is_nan(type, actual));
}

std::vector<Index> without_excused(const Case& c, std::vector<Index> differing,
                                   const std::function<std::uint32_t(Index element)>& actual) {
  if (differing.empty() || !relaxes_values(c.contract)) return differing;
  std::vector<bool> excused(differing.size());
  model::for_each_cell(c.space, [&](const Coords& x) {
    const std::optional<Index> element = model::output_element(c, x);
    const auto found = element ? std::ranges::lower_bound(differing, *element) : differing.end();
    if (found != differing.end() && *found == *element)
      excused[static_cast<std::size_t>(found - differing.begin())] = excuses(c.contract, c, x, actual(*element));
  });
  std::vector<Index> wrong;
  for (std::size_t i = 0; i < differing.size(); ++i) {
    if (!excused[i]) wrong.push_back(differing[i]);
  }
  return wrong;
}

std::vector<Index> wrong_elements(const Case& c, std::span<const std::uint8_t> expected,
                                  std::span<const std::uint8_t> actual) {
  return without_excused(c, differing_elements(c, expected, actual),
                         [&](Index element) { return model::element_at(actual, output_element_bytes(c), element); });
}

const Fault* first_forbidden_fault(const Contract& contract, std::span<const Fault> faults) {
  const auto found = std::ranges::find_if_not(faults, [&](const Fault& fault) {
    return (fault.kind == FaultKind::DiscardedRead && contract.discarded_reads) ||
           std::ranges::any_of(contract.allow, [&](const Allowance& allowance) { return covers(allowance, fault); });
  });
  return found == faults.end() ? nullptr : &*found;
}

}  // namespace tile_verify
