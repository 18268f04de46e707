#include "diagnose/diagnose.hpp"

#include <algorithm>

#include "accesses/accesses.hpp"
#include "case/outputs.hpp"
#include "expect/compare.hpp"
#include "facts/read_facts.hpp"
#include "values/values.hpp"
#include "walk/walk.hpp"

namespace tile_verify {
namespace diagnosis {
namespace {

bool ends_the_launch(const Fault& fault) {
  return fault.kind == FaultKind::StuckBarrier || fault.kind == FaultKind::Trap || fault.kind == FaultKind::StepLimit ||
         fault.kind == FaultKind::DeviceError;
}

void append(std::vector<ReportLine>& lines, std::span<const ReportLine> more) {
  lines.insert(lines.end(), more.begin(), more.end());
}

Diagnosis diagnosis_of(Part part) {
  if (part.lines.empty()) return {};
  const auto [cause, text] = choose(std::move(part.suspects));
  const std::string unnamed = "no single cause found" + (text.empty() ? "" : "; " + text);
  part.lines.push_back({"likely", cause ? text : part.known.empty() ? unnamed : part.known});
  append(part.lines, part.remedies);
  return {std::move(part.lines), std::string(cause ? name_of(*cause) : "")};
}

// What can run the case again.
struct Aids {
  const Backend* backend = nullptr;
  const TracedRun* traced_run = nullptr;
  std::size_t output = 0;  // Among the traced run's.
};

Part examine_values(const Evidence& evidence, const Aids& aids) {
  Part part = diagnose_values(evidence, aids.backend);
  if (aids.traced_run != nullptr) add_facts(part, evidence, *aids.traced_run, aids.output);
  return part;
}

// A wrong walk makes for faults, and either for wrong values. So the cause is sought in the first of the three that is
// wrong, and the others are only described.
Part examine_output(const Case& c, const Observed& observed, const Aids& aids) {
  std::vector<Fault> faults;
  std::ranges::copy_if(observed.faults, std::back_inserter(faults),
                       [&](const Fault& fault) { return first_forbidden_fault(c.contract, {&fault, 1}) != nullptr; });
  const bool cut_short = std::ranges::any_of(faults, ends_the_launch);
  std::optional<Evidence> evidence;
  if (has_output(c, observed) && !cut_short) evidence.emplace(c, observed);
  const bool has_wrong_values = evidence && evidence->wrong_count() > 0;

  if (std::optional<Part> walk = observed.trace ? diagnose_walk(c, *observed.trace, cut_short) : std::nullopt) {
    if (!faults.empty()) append(walk->lines, fault_lines(faults));
    if (has_wrong_values) walk->lines.push_back(value_lines(*evidence)[0]);
    return std::move(*walk);
  }
  if (faults.empty()) return has_wrong_values ? examine_values(*evidence, aids) : Part{};

  Part accesses = diagnose_accesses(c, faults, evidence ? &*evidence : nullptr);
  if (aids.traced_run != nullptr)
    add_to_first_fault(accesses.lines, aids.traced_run->address_lines(faults[0], {&c, 1}));
  if (!has_wrong_values) return accesses;
  if (std::ranges::any_of(faults, [](const Fault& fault) { return fault.kind != FaultKind::DiscardedRead; })) {
    append(accesses.lines, value_lines(*evidence));
    return accesses;
  }
  // A discarded read changes no value, so the wrong values have a cause of their own, and it matters more.
  append(accesses.lines, accesses.remedies);
  Part values = examine_values(*evidence, aids);
  values.lines.insert(values.lines.begin(), accesses.lines.begin(), accesses.lines.end());
  return values;
}

// Of several outputs, the one that the first fault names, or else the first with a wrong cell. A write beside the cells
// shows in every output of its buffer, so it counts least.
Part examine_run(const Case& c, const Observed& observed, const Backend* backend) {
  const std::optional<TracedRun> traced_run = TracedRun::of(backend, c);
  if (observed.pieces.empty()) return examine_output(c, observed, {backend, traced_run ? &*traced_run : nullptr});
  const std::vector<OutputRun> runs = split_by_output(c, observed);
  const Fault* fault = first_forbidden_fault(c.contract, observed.faults);
  const auto blame = [&](const OutputRun& run) {
    if (fault != nullptr && fault->access && fault->access->buffer == output_buffer_name(run.single)) return 3;
    const Evidence evidence(run.single, run.observed);
    return !evidence.wrong_cells().empty() ? 2 : evidence.wrong_count() > 0 ? 1 : 0;
  };
  const auto chosen = std::ranges::max_element(runs, {}, blame);
  return examine_output(
      chosen->single, chosen->observed,
      {nullptr, traced_run ? &*traced_run : nullptr, static_cast<std::size_t>(chosen - runs.begin())});
}

}  // namespace
}  // namespace diagnosis

Diagnosis diagnose(const Case& c, const Observed& observed) {
  return diagnosis::diagnosis_of(diagnosis::examine_run(c, observed, nullptr));
}

Diagnosis diagnose_faults(const Contract& contract, std::span<const Fault> faults) {
  // A case with no space has no cell, tensor or output that a cause could speak of.
  return diagnose({.contract = contract}, {.faults = {faults.begin(), faults.end()}});
}

void EarlierFailures::add(const Case& c, const Observed& observed) {
  constexpr Index kMostCells = Index{1} << 15;
  constexpr std::size_t kMostKept = 16;
  if (std::max(c.space.cells(), output_elements(c)) > kMostCells || seen_++ % stride_ != 0) return;
  kept_.push_back({c, observed});
  if (kept_.size() < kMostKept) return;
  for (std::size_t i = 1; i < kMostKept / 2; ++i) kept_[i] = std::move(kept_[2 * i]);
  kept_.resize(kMostKept / 2);
  stride_ *= 2;
}

diagnosis::Explanation diagnose_shrunk(const Case& c, const Observed& observed, const Backend& backend,
                                       const EarlierFailures& earlier) {
  using namespace diagnosis;
  Part part = examine_run(c, observed, &backend);
  for (const EarlierFailures::Run& run : earlier.kept()) {
    if (!part.suspects.empty()) cross_examine(part.suspects, examine_run(run.failing, run.observed, nullptr).suspects);
  }
  ByteUses bytes = std::move(part.bytes);
  return {diagnosis_of(std::move(part)), std::move(bytes)};
}

}  // namespace tile_verify
