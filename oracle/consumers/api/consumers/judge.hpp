// A consumer's output as numbers.
#pragma once

#include <tile_verify/consumer.hpp>

namespace tile_verify::consumer {

constexpr int element_bytes(OutputType type) { return type == OutputType::F32 ? 4 : 2; }

// Throws BadInput for an output of another size than the reference's.
std::vector<double> output_values(OutputType type, const Reference& reference, std::span<const std::uint8_t> output);

struct WrongElement {
  Index element = 0;
  bool is_lse = false;  // It is of the log-sum-exp, and the output is right.
};

std::optional<WrongElement> first_wrong_element(const ConsumerCase& c, const Reference& reference,
                                                const Observed& observed);

// Each value rounded to the type, as a kernel would store it.
Bytes output_bytes(OutputType type, std::span<const double> values);

}  // namespace tile_verify::consumer
