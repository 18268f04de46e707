// The file that --allow reads and --write-allow adds to.
#include <fmt/format.h>

#include <algorithm>
#include <tuple>

#include "allow/allow_list.hpp"
#include "expect/allowance.hpp"
#include "files/allowances.hpp"

namespace tile_verify {
namespace {

constexpr std::string_view kRecordedReason = "not yet examined";

std::vector<Allowance> entries_already_in(const std::filesystem::path& file) {
  std::error_code missing;
  const bool has_contents =
      std::filesystem::is_regular_file(file, missing) && !std::filesystem::is_empty(file, missing);
  return has_contents ? load_allowances(file) : std::vector<Allowance>{};
}

// A line is the same mistake in every instance of a template. Without one, only the instance narrows the entry.
Allowance entry_for(const Fault& fault) {
  return {.kind = fault.kind,
          .kernel = fault.source.empty() ? fault.kernel : std::string(without_template_arguments(fault.kernel)),
          .source = fault.source,
          .reason = std::string(kRecordedReason)};
}

}  // namespace

std::vector<Allowance> load_allowances(const std::filesystem::path& file) {
  const Document document = Document::load(file);
  const Node root(document);
  if (!root.is_object() || !root.has("allow"))
    root.refuse(R"(a file of allowed faults is {"version": 1, "allow": [...]})");
  root.allow_keys({"version", "allow"});
  if (const auto version = root.find("version"); version && version->integer() != 1)
    version->refuse(fmt::format("this program reads version 1, not {}", version->integer()));
  return read_allowances(root["allow"]);
}

AllowRecorder::AllowRecorder(const std::filesystem::path& file)
    : name_(file.string()), kept_(entries_already_in(file)), file_(file) {}

void AllowRecorder::keep(std::span<const AllowanceUse> uses) {
  for (const auto& [entry, faults] : uses) {
    if (faults > 0 && std::ranges::count(kept_, entry) == 0) kept_.push_back(entry);
  }
}

void AllowRecorder::record(const Fault& fault) {
  const bool is_known = std::ranges::any_of(kept_, [&](const Allowance& entry) { return covers(entry, fault); });
  Allowance entry = entry_for(fault);
  if (!is_known && std::ranges::count(recorded_, entry) == 0) recorded_.push_back(std::move(entry));
}

std::string AllowRecorder::commit() {
  const std::size_t entries = kept_.size() + recorded_.size();
  const std::string sentence =
      fmt::format("{} has {} {}, {} new", name_, entries, entries == 1 ? "entry" : "entries", recorded_.size());
  // Writing the same entries again would only cost the file its comments.
  if (recorded_.empty() && !kept_.empty() && kept_ == entries_already_in(name_)) return sentence;
  // Sorted, so that the file does not depend on the order in which faults were met.
  std::ranges::sort(recorded_, {}, [](const Allowance& a) { return std::tie(a.kernel, a.source, a.kind); });
  kept_.insert(kept_.end(), recorded_.begin(), recorded_.end());
  file_.append(JsonText::object().add("version", 1).add("allow", allowances_json(kept_)).text());
  file_.commit();
  return sentence;
}

}  // namespace tile_verify
