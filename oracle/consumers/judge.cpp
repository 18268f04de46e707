#include "consumers/judge.hpp"

#include <fmt/format.h>
#include <tile_verify/refusal.hpp>

#include <algorithm>
#include <cmath>

#include "blame.hpp"
#include "consumers/inputs.hpp"
#include "diagnose/diagnose.hpp"
#include "diagnose/words.hpp"
#include "expect/compare.hpp"
#include "model/box.hpp"
#include "model/floats.hpp"
#include "model/output.hpp"
#include "support/text.hpp"

namespace tile_verify {
namespace consumer {
namespace {

// By way of f32, as in a kernel.
double rounded(OutputType type, double value) {
  return model::output_value(type, model::output_bits(type, static_cast<float>(value)));
}

// Rounding never swaps two numbers, so it takes an interval to the one between its rounded ends.
bool is_within(OutputType type, double got, double value, double bound) {
  return std::isinf(bound) || (got >= rounded(type, value - bound) && got <= rounded(type, value + bound));
}

std::vector<Index> wrong_among(OutputType type, const Reference& reference, std::span<const double> got) {
  std::vector<Index> wrong;
  for (Index i = 0; i < std::ssize(got); ++i) {
    if (!is_within(type, got[i], reference.value[i], reference.bound[i])) wrong.push_back(i);
  }
  return wrong;
}

Blame blame_row(const ConsumerCase& c, const Reference& reference, std::span<const double> got, Index element) {
  const Index width = reference.space[reference.space.last()].extent;
  const Index first = element - element % width;
  const WrongRow row{.row = element / width,
                     .expected = std::span(reference.value).subspan(first, width),
                     .bound = std::span(reference.bound).subspan(first, width),
                     .got = {got.begin() + first, got.begin() + first + width},
                     .type = c.output,
                     .first_wrong = element % width};
  if (const auto* matmul = std::get_if<Matmul>(&c.operation)) return blame_matmul(c, *matmul, row);
  return blame_attention(c, std::get<Attention>(c.operation), row);
}

}  // namespace

std::vector<double> output_values(OutputType type, const Reference& reference, std::span<const std::uint8_t> output) {
  const std::size_t bytes = reference.value.size() * element_bytes(type);
  if (output.size() != bytes)
    throw BadInput(fmt::format("the output has {} bytes, and the case needs {}", output.size(), bytes));
  std::vector<double> values(reference.value.size());
  for (Index i = 0; i < std::ssize(values); ++i)
    values[i] = model::output_value(type, model::element_at(output, element_bytes(type), i));
  return values;
}

Bytes output_bytes(OutputType type, std::span<const double> values) {
  Bytes bytes;
  for (double value : values) {
    const std::uint32_t bits = model::output_bits(type, static_cast<float>(value));
    for (int i = 0; i < element_bytes(type); ++i) bytes.push_back(static_cast<std::uint8_t>(bits >> (8 * i)));
  }
  return bytes;
}

}  // namespace consumer

std::optional<Failure> judge(const ConsumerCase& c, const Reference& reference, const Observed& observed) {
  using namespace consumer;
  if (const Fault* fault = first_forbidden_fault(contract_of(c), observed.faults))
    return Failure{FailureKind::Fault, fault->kind};
  if (wrong_among(c.output, reference, output_values(c.output, reference, observed.output)).empty())
    return std::nullopt;
  return Failure{FailureKind::Values};
}

Diagnosis diagnose(const ConsumerCase& c, const Reference& reference, const Observed& observed) {
  using namespace consumer;
  Diagnosis found = diagnose_faults(contract_of(c), observed.faults);
  if (!found.lines.empty()) return found;
  const std::vector<double> got = output_values(c.output, reference, observed.output);
  const std::vector<Index> wrong = wrong_among(c.output, reference, got);
  if (wrong.empty()) return found;

  const Case frame = launch_frame(c);
  const Index first = wrong[0];
  const std::uint32_t bits = model::element_at(observed.output, element_bytes(c.output), first);
  const double bound = reference.bound[first];
  found.lines.push_back(
      {"",
       fmt::format("{}   expected {:.9g} {}   got {}   {} of {} differ",
                   diagnosis::output_text(frame, model::cell_at(reference.space, first)), reference.value[first],
                   bound == 0 ? "exactly" : fmt::format("within {:.2g}", bound), diagnosis::element_text(frame, bits),
                   count_text(std::ssize(wrong)), count_text(std::ssize(got), "cell"))});
  const Blame blame = bits == diagnosis::unwritten_bits(frame) ? Blame{"unwritten", "nothing was written there"}
                                                               : blame_row(c, reference, got, first);
  found.lines.push_back({"likely", blame.text.empty() ? "no single cause found" : blame.text});
  found.cause = blame.cause;
  return found;
}

}  // namespace tile_verify
