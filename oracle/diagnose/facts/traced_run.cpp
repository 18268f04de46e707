#include <fmt/format.h>

#include "diagnose/words.hpp"
#include "facts/places.hpp"
#include "support/filesystem.hpp"
#include "support/text.hpp"

namespace tile_verify::diagnosis {
namespace {

constexpr std::size_t kMostPathLines = 6;
constexpr std::size_t kLongestSourceText = 100;
constexpr std::size_t kLargestSource = 1 << 24;

// Empty unless `source`, such as "gather.cu:13", is a line of this file.
std::string text_at(const std::filesystem::path& file, const std::string& source) {
  const std::size_t colon = source.rfind(':');
  if (file.filename() != source.substr(0, colon)) return {};
  const std::string contents = contents_of(file, kLargestSource).value_or("");
  std::size_t start = 0;
  for (int line = std::stoi(source.substr(colon + 1)); line > 1 && start < contents.size(); --line) {
    start = std::min(contents.find('\n', start), contents.size() - 1) + 1;
  }
  std::string text = contents.substr(start, contents.find_first_of("\r\n", start) - start);
  text.erase(0, text.find_first_not_of(" \t"));
  const std::size_t cut = text.find(' ', kLongestSourceText);
  return cut == std::string::npos ? text : text.substr(0, cut) + " ...";
}

}  // namespace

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
                                               int element_bytes) const {
  std::vector<workload::Extent> extents;
  for (const Index element : elements)
    extents.push_back({made_.outputs[output], element * element_bytes, element_bytes});
  return runner_.trace_values(made_.workload, extents);
}

std::vector<ReportLine> TracedRun::address_lines(const Fault& fault, std::span<const Case> operands) const {
  const std::optional<Provenance> address = fault.access ? runner_.trace_address(made_.workload, fault) : std::nullopt;
  return address ? diagnosis::address_lines(*address, operands) : std::vector<ReportLine>{};
}

Facts TracedRun::facts_of(std::size_t output, Index element, int element_bytes,
                          std::span<const Ingredient> ingredients) const {
  return facts_of(output, element, element_bytes, ingredients, of_elements(output, {&element, 1}, element_bytes));
}

Facts TracedRun::facts_of(std::size_t output, Index element, int element_bytes, std::span<const Ingredient> ingredients,
                          std::span<const Provenance> traced) const {
  if (traced.empty()) return {{{"note", "the run is too long to record what the kernel read"}}};
  if (!traced[0].store)
    return {.lines = {unwritten_line(output, element, element_bytes)}, .is_stored = false, .is_known = true};
  // A kernel keeps a format's constants in its own way.
  std::vector<Ingredient> given(ingredients.begin(), ingredients.end());
  const std::vector<bool> in_use = workload::buffers_in_use(made_.workload);
  for (std::size_t id = 0; id < in_use.size(); ++id) {
    for (Ingredient& ingredient : in_use[id] ? std::span<Ingredient>() : given)
      ingredient.unread.push_back(static_cast<BufferId>(id));
  }
  Facts facts = compare_reads(given, traced[0]);
  std::ranges::move(path_lines(traced[0]), std::back_inserter(facts.lines));
  return facts;
}

std::vector<ReportLine> TracedRun::path_lines(const Provenance& provenance) const {
  // The first lines are where the data came in, and the last where it went out.
  std::vector<std::string> path = provenance.path;
  if (path.size() > kMostPathLines) path.erase(path.begin() + kMostPathLines / 2, path.end() - kMostPathLines / 2);
  std::vector<ReportLine> lines;
  for (const std::string& source : path) {
    std::string text;
    for (const workload::Launch& launch : made_.workload.launches) {
      const auto* file = std::get_if<workload::KernelFile>(&launch.code);
      if (file != nullptr && text.empty()) text = text_at(file->path, source);
    }
    lines.push_back({"path", text.empty() ? source : source + "   " + text});
  }
  return lines;
}

ReportLine TracedRun::unwritten_line(std::size_t output, Index element, int element_bytes) const {
  std::vector<Index> neighbours;
  if (element > 0) neighbours.push_back(element - 1);
  const Buffer& contents = made_.workload.buffers[static_cast<std::size_t>(made_.outputs[output])].contents;
  if ((element + 2) * element_bytes <= contents.size()) neighbours.push_back(element + 1);
  const std::vector<Provenance> found = of_elements(output, neighbours, element_bytes);
  for (std::size_t i = 0; i < found.size(); ++i) {
    if (!found[i].store) continue;
    const std::string writer = actor_text({.thread = found[i].store->thread, .source = found[i].store->source});
    return {"written",
            fmt::format("by no thread; the element {} it by {}", neighbours[i] < element ? "before" : "after", writer)};
  }
  return {"written", "by no thread of any block, and nor are the elements beside it"};
}

std::vector<ReportLine> address_lines(const Provenance& address, std::span<const Case> operands) {
  std::vector<ReportLine> lines;
  for (const Provenance::Load& load : address.loads) {
    if (load.used_bits != 0 && lines.size() < 2) lines.push_back({"read", index_text(operands, load)});
  }
  for (const Provenance::Step& step : address.last_steps)
    lines.push_back({"address", step.text + " at " + step.source});
  return lines;
}

void add_lines(Diagnosis& diagnosis, std::span<const ReportLine> lines) {
  diagnosis.lines.insert(std::ranges::find(diagnosis.lines, "likely", &ReportLine::label), lines.begin(), lines.end());
}

}  // namespace tile_verify::diagnosis
