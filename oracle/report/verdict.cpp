#include <tile_verify/validate.hpp>

#include <ostream>

#include "expect/judged_cells.hpp"
#include "report/report.hpp"

namespace tile_verify {

namespace {

RunReport comparison_of(const Case& c, std::span<const std::uint8_t> output) {
  const Observed observed{.output = Bytes(output.begin(), output.end())};
  const Index cells = c.space.cells();
  const std::optional<Failure> failure = judge(c, observed);
  if (!failure) return {.name = "output", .passed = 1, .cells = judged_cells(c)};
  return {.name = "output",
          .failure = FailureReport{.cells_drawn = cells,
                                   .cells = cells,
                                   .kind = std::string(name_of(*failure)),
                                   .diagnosis = diagnose(c, observed),
                                   .failing = c}};
}

}  // namespace

Verdict verdict_of(const RunReport& run) {
  Verdict verdict{.passed = run.status() == RunStatus::Passed, .cases = run.passed, .report = run_text(run)};
  if (run.failure) {
    verdict.cause = run.failure->diagnosis.cause;
    verdict.failing = run.failure->failing;
  }
  return verdict;
}

std::ostream& operator<<(std::ostream& out, const Verdict& verdict) { return out << verdict.report; }

Verdict compare(const Case& c, std::span<const std::byte> output) {
  validate(c);
  return verdict_of(comparison_of(c, {reinterpret_cast<const std::uint8_t*>(output.data()), output.size()}));
}

}  // namespace tile_verify
