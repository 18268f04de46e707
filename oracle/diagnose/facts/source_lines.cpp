#include "facts/source_lines.hpp"

#include <fmt/format.h>

#include "support/filesystem.hpp"
#include "support/text.hpp"

namespace tile_verify::diagnosis {
namespace {

constexpr std::size_t kMostSourceLines = 20;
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

std::string quoted(const workload::Workload& workload, const std::string& source) {
  for (const workload::Launch& launch : workload.launches) {
    const auto* file = std::get_if<workload::KernelFile>(&launch.code);
    const std::string text = file != nullptr ? text_at(file->path, source) : "";
    if (!text.empty()) return fmt::format("{}   {}", source, text);
  }
  return source;
}

std::vector<ReportLine> source_lines(const Suspicion& suspicion, const Provenance& provenance,
                                     const workload::Workload& workload) {
  const auto& [path, index, guard, is_of_arithmetic] = suspicion;
  Provenance::Lines shown;
  for (const Provenance::Lines& each :
       is_of_arithmetic ? std::array{path, index, guard} : std::array{index, guard, path}) {
    for (std::size_t i = provenance.sources.size(); i-- > 0 && shown.count() < kMostSourceLines;) {
      if (each[i]) shown.set(i);
    }
  }
  std::vector<ReportLine> lines;
  for (std::size_t i = 0; i < provenance.sources.size(); ++i) {
    if (shown[i])
      lines.push_back({path[i] ? "path" : index[i] ? "index" : "guard", quoted(workload, provenance.sources[i])});
  }
  if (const auto more = static_cast<Index>((path | index | guard).count() - shown.count()); more > 0)
    lines.push_back({"path", "and " + count_text(more, "more line")});
  return lines;
}

Provenance::Lines guards_of(const Provenance& provenance, const std::string& buffer, bool of_stores) {
  for (const std::string& name : {buffer, std::string()}) {
    for (const Provenance::Guard& guard : provenance.guards) {
      if (guard.buffer == name && guard.is_of_stores == of_stores) return guard.lines;
    }
  }
  return {};
}

}  // namespace tile_verify::diagnosis
