// Which elements of an output are wrong, and which faults count, under a case's contract.
#pragma once

#include <tile_verify/result.hpp>

#include <functional>

namespace tile_verify {

constexpr bool is_nan(OutputType type, std::uint32_t bits) {
  switch (type) {
    case OutputType::F32: return (bits & 0x7FFFFFFF) > 0x7F800000;
    case OutputType::F16: return (bits & 0x7FFF) > 0x7C00;
    case OutputType::BF16: return (bits & 0x7FFF) > 0x7F80;
    case OutputType::Code: break;
  }
  return false;
}

// Bit for bit, except that in a float type any NaN equals any NaN.
bool same_element(OutputType type, std::uint32_t expected, std::uint32_t actual);

// In rising order, for two runs of the case's elements that are equally long.
std::vector<Index> differing_elements(const Case& c, std::span<const std::uint8_t> expected,
                                      std::span<const std::uint8_t> actual);
std::vector<Index> without_excused(const Case& c, std::vector<Index> differing,
                                   const std::function<std::uint32_t(Index element)>& actual);

// In rising order. Both outputs have the case's size.
std::vector<Index> wrong_elements(const Case& c, std::span<const std::uint8_t> expected,
                                  std::span<const std::uint8_t> actual);

// Null where the contract allows them all.
const Fault* first_forbidden_fault(const Contract& contract, std::span<const Fault> faults);

}  // namespace tile_verify
