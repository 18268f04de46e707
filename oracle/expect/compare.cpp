#include "expect/compare.hpp"

#include <algorithm>
#include <cstring>

#include "expect/allowance.hpp"
#include "expect/contract.hpp"
#include "model/output.hpp"
#include "model/window.hpp"

namespace tile_verify {
namespace {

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

}  // namespace

bool same_element(OutputType type, std::uint32_t expected, std::uint32_t actual) {
  return expected == actual || (is_nan(type, expected) && is_nan(type, actual));
}

std::vector<Index> wrong_elements(const Case& c, std::span<const std::uint8_t> expected,
                                  std::span<const std::uint8_t> actual) {
  std::vector<Index> wrong = differing_elements(c, expected, actual);
  if (wrong.empty() || !relaxes_values(c.contract)) return wrong;
  const int size = output_element_bytes(c);
  std::vector<bool> excused(static_cast<std::size_t>(output_elements(c)));
  model::for_each_cell(c.space, [&](const Coords& x) {
    const std::optional<Index> element = model::output_element(c, x);
    if (!element || !std::ranges::binary_search(wrong, *element)) return;
    excused[static_cast<std::size_t>(*element)] = excuses(c.contract, c, x, model::element_at(actual, size, *element));
  });
  std::erase_if(wrong, [&](Index element) { return excused[static_cast<std::size_t>(element)]; });
  return wrong;
}

const Fault* first_forbidden_fault(const Contract& contract, std::span<const Fault> faults) {
  const auto found = std::ranges::find_if_not(faults, [&](const Fault& fault) {
    return (fault.kind == FaultKind::DiscardedRead && contract.discarded_reads) ||
           std::ranges::any_of(contract.allow, [&](const Allowance& allowance) { return covers(allowance, fault); });
  });
  return found == faults.end() ? nullptr : &*found;
}

}  // namespace tile_verify
