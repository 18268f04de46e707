#include "consumers/judge.hpp"

#include <fmt/format.h>
#include <tile_verify/refusal.hpp>

#include <algorithm>
#include <cmath>
#include <numbers>

#include "blame.hpp"
#include "case/outputs.hpp"
#include "consumers/inputs.hpp"
#include "diagnose/diagnose.hpp"
#include "diagnose/words.hpp"
#include "expect/compare.hpp"
#include "model/box.hpp"
#include "model/floats.hpp"
#include "model/output.hpp"
#include "model/text.hpp"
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

// Empty unless the run gave it whole.
std::span<const std::uint8_t> bytes_of_output(const Observed& observed, std::size_t i) {
  if (observed.pieces.empty()) return i == 0 ? observed.output : std::span<const std::uint8_t>();
  return i < observed.pieces.size() && observed.pieces[i].size() == 1 ? observed.pieces[i][0].bytes
                                                                      : std::span<const std::uint8_t>();
}

// A log-sum-exp is judged as an output of its own.
struct LseResult {
  Reference reference;
  std::vector<double> got;
  std::vector<Index> wrong;

  LseResult(const Reference& whole, const Observed& observed)
      : reference{{}, whole.lse_value, whole.lse_bound},
        got(output_values(OutputType::F32, reference, bytes_of_output(observed, 1))),
        wrong(wrong_among(OutputType::F32, reference, got)) {}

  bool fits_all(double factor) const {
    return std::ranges::all_of(wrong, [&](Index i) {
      return is_within(OutputType::F32, got[i], reference.value[i] * factor, reference.bound[i] * 2);
    });
  }
};

Blame blame_lse(const LseResult& lse, bool is_unwritten) {
  if (is_unwritten) return {"unwritten", "nothing was written there"};
  if (std::isinf(lse.reference.value[lse.wrong[0]]))
    return {"empty row", R"(the row has no token; "lse": {"empty": "any"} would allow any value there)"};
  if (lse.fits_all(std::numbers::log2e)) return {"logarithm's base", R"(it is to base 2; "lse": {"base": 2} says so)"};
  if (lse.fits_all(std::numbers::ln2)) return {"logarithm's base", "it is to base e"};
  return {"", "the output is right, so only the log-sum-exp is wrong, or lies in another order"};
}

std::string tolerance_text(double bound) { return bound == 0 ? "exactly" : fmt::format("within {:.2g}", bound); }

Diagnosis diagnose_lse(const ConsumerCase& c, const Reference& reference, const Observed& observed) {
  const LseResult lse(reference, observed);
  if (lse.wrong.empty()) return {};
  const Index first = lse.wrong[0];
  const Case frame = with_only_output(launch_frame(c), 1);
  const std::uint32_t bits = model::element_at(bytes_of_output(observed, 1), sizeof(float), first);
  const Blame blame = blame_lse(lse, bits == diagnosis::unwritten_bits(frame));
  const std::string headline =
      fmt::format("lse[{}]   expected {:.9g} {}   got {}   {} of {} differ",
                  model::cell_text(frame.space, model::cell_at(frame.space, first)), lse.reference.value[first],
                  tolerance_text(lse.reference.bound[first]), diagnosis::element_text(frame, bits),
                  count_text(std::ssize(lse.wrong)), count_text(std::ssize(lse.got), "cell"));
  return {{{"", headline}, {"likely", blame.text}}, blame.cause};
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
  if (const auto* matmul = std::get_if<Matmul>(&c.operation))
    return matmul->routing ? blame_routing(c, *matmul, row) : blame_matmul(c, *matmul, row);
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

std::optional<WrongElement> first_wrong_element(const ConsumerCase& c, const Reference& reference,
                                                const Observed& observed) {
  const std::vector<Index> wrong =
      wrong_among(c.output, reference, output_values(c.output, reference, bytes_of_output(observed, 0)));
  if (!wrong.empty()) return WrongElement{wrong[0]};
  const LseResult lse(reference, observed);
  return lse.wrong.empty() ? std::nullopt : std::optional(WrongElement{lse.wrong[0], /*is_lse=*/true});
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
  if (wrong_among(c.output, reference, output_values(c.output, reference, bytes_of_output(observed, 0))).empty() &&
      LseResult(reference, observed).wrong.empty())
    return std::nullopt;
  return Failure{FailureKind::Values};
}

Diagnosis diagnose(const ConsumerCase& c, const Reference& reference, const Observed& observed) {
  using namespace consumer;
  Diagnosis found = diagnose_faults(contract_of(c), observed.faults);
  if (!found.lines.empty()) return found;
  const std::vector<double> got = output_values(c.output, reference, bytes_of_output(observed, 0));
  const std::vector<Index> wrong = wrong_among(c.output, reference, got);
  if (wrong.empty()) return diagnose_lse(c, reference, observed);

  const Case frame = launch_frame(c);
  const Index first = wrong[0];
  const std::uint32_t bits = model::element_at(bytes_of_output(observed, 0), element_bytes(c.output), first);
  const double bound = reference.bound[first];
  found.lines.push_back(
      {"", fmt::format("{}   expected {:.9g} {}   got {}   {} of {} differ",
                       diagnosis::output_text(frame, model::cell_at(reference.space, first)), reference.value[first],
                       tolerance_text(bound), diagnosis::element_text(frame, bits), count_text(std::ssize(wrong)),
                       count_text(std::ssize(got), "cell"))});
  const Blame blame = bits == diagnosis::unwritten_bits(frame) ? Blame{"unwritten", "nothing was written there"}
                                                               : blame_row(c, reference, got, first);
  found.lines.push_back({"likely", blame.text.empty() ? "no single cause found" : blame.text});
  found.cause = blame.cause;
  return found;
}

}  // namespace tile_verify
