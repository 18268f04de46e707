#include <fmt/format.h>

#include <algorithm>

#include "diagnose/words.hpp"
#include "facts/places.hpp"
#include "facts/source_lines.hpp"
#include "support/text.hpp"

namespace tile_verify::diagnosis {

std::optional<TracedRun> TracedRun::of(const Backend* backend, workload::CaseWorkload made) {
  const workload::Runner* runner = backend != nullptr ? workload::runner_of(*backend) : nullptr;
  if (runner == nullptr || !runner->can_trace() || made.workload.launches.empty()) return std::nullopt;
  return TracedRun(*runner, std::move(made));
}

std::optional<TracedRun> TracedRun::of(const Backend* backend, const Case& read) {
  const workload::Runner* runner = backend != nullptr ? workload::runner_of(*backend) : nullptr;
  return runner != nullptr && runner->can_trace() ? of(backend, runner->workload_of(read)) : std::nullopt;
}

std::vector<Provenance> TracedRun::of_elements(std::size_t output, std::span<const Index> elements,
                                               int element_bits) const {
  std::vector<workload::Extent> extents;
  for (const Index element : elements) {
    const Index first = element * element_bits;
    const auto bits = static_cast<std::uint8_t>(((1U << std::min(element_bits, 8)) - 1) << first % 8);
    extents.push_back({made_.outputs[output], first / 8, std::max(element_bits / 8, 1), bits});
  }
  return runner_.trace_values(made_.workload, extents);
}

std::vector<ReportLine> TracedRun::address_lines(const Fault& fault, std::span<const Case> operands) const {
  const std::optional<Provenance> address =
      is_traceable(fault) ? runner_.trace_address(made_.workload, fault) : std::nullopt;
  if (!address) return {};
  std::vector<ReportLine> lines = diagnosis::address_lines(*address, operands);
  for (ReportLine& line : lines) {
    if (line.label == "parted") line.text = quoted(made_.workload, line.text);
  }
  Suspicion suspicion{.index = address->path | address->choices};
  for (const Provenance::Load& load : address->loads) suspicion.index |= load.address;
  for (const Provenance::Guard& guard : address->guards) suspicion.guard |= guard.lines;
  std::ranges::move(source_lines(suspicion, *address, made_.workload), std::back_inserter(lines));
  if (fault.kind == FaultKind::SharedRace || fault.kind == FaultKind::OutputRace ||
      fault.kind == FaultKind::GlobalRace) {
    for (const std::string& source : address->ordering) lines.push_back({"sync", quoted(made_.workload, source)});
  }
  return lines;
}

Facts TracedRun::facts_of(std::size_t output, Index element, int element_bits,
                          std::span<const Ingredient> ingredients) const {
  return facts_of(output, ingredients, of_elements(output, {&element, 1}, element_bits));
}

Facts TracedRun::facts_of(std::size_t output, std::span<const Ingredient> ingredients,
                          std::span<const Provenance> traced) const {
  if (traced.empty()) return {{{"note", "the run is too long to record what the kernel read"}}};
  if (!traced[0].store) return {.lines = unwritten_lines(output, traced[0]), .is_stored = false, .is_known = true};
  // A kernel keeps a format's constants in its own way.
  std::vector<Ingredient> given(ingredients.begin(), ingredients.end());
  const std::vector<bool> in_use = workload::buffers_in_use(made_.workload);
  for (std::size_t id = 0; id < in_use.size(); ++id) {
    for (Ingredient& ingredient : in_use[id] ? std::span<Ingredient>() : given)
      ingredient.unread.push_back(static_cast<BufferId>(id));
  }
  Facts facts = compare_reads(given, traced[0]);
  std::ranges::move(source_lines(facts.suspicion, traced[0], made_.workload), std::back_inserter(facts.lines));
  return facts;
}

std::vector<ReportLine> TracedRun::unwritten_lines(std::size_t output, const Provenance& provenance) const {
  const std::string& buffer = made_.workload.buffers[static_cast<std::size_t>(made_.outputs[output])].contents.name;
  Suspicion suspicion{.guard = guards_of(provenance, buffer, /*of_stores=*/true)};
  std::string writer = "by no thread of any block, and nor is any other byte of " + buffer;
  if (provenance.nearest) {
    const auto& [store, offset] = *provenance.nearest;
    suspicion.index = store.address;
    writer = fmt::format("by no thread; the nearest that was, {} byte {}, by {}", buffer, count_text(offset),
                         actor_text({.thread = store.thread, .source = store.source}));
  }
  std::vector<ReportLine> lines = source_lines(suspicion, provenance, made_.workload);
  lines.insert(lines.begin(), {"written", writer});
  return lines;
}

std::vector<ReportLine> address_lines(const Provenance& address, std::span<const Case> operands) {
  std::vector<ReportLine> lines;
  for (const Provenance::Load& load : address.loads) {
    if (load.used_bits != 0 && lines.size() < 2) lines.push_back({"read", index_text(operands, load)});
  }
  for (const Provenance::Step& step : address.last_steps) lines.push_back({"address", step.with_source()});
  for (const std::string& source : address.partings) lines.push_back({"parted", source});
  return lines;
}

void add_to_first_fault(std::vector<ReportLine>& report, std::span<const ReportLine> lines) {
  const auto ends_it = [](const ReportLine& line) {
    return line.label.empty() || line.label == "also" || line.label == "likely";
  };
  report.insert(std::find_if(report.begin() + 1, report.end(), ends_it), lines.begin(), lines.end());
}

void add_lines(Diagnosis& diagnosis, std::span<const ReportLine> lines) {
  diagnosis.lines.insert(std::ranges::find(diagnosis.lines, "likely", &ReportLine::label), lines.begin(), lines.end());
}

}  // namespace tile_verify::diagnosis
