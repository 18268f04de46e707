#include "report_files.hpp"

#include <fmt/format.h>
#include <tile_verify/refusal.hpp>

#include "outputs.hpp"

namespace tile_verify::cli {

ReportFiles::ReportFiles(const std::string& junit, const std::string& json) {
  if (!junit.empty()) junit_.emplace(output_path(junit));
  if (!json.empty()) json_.emplace(output_path(json));
  const auto file_of = [](const std::string& name) {
    return is_stream(stream_or_file(name)) ? std::filesystem::path(name)
                                           : weakly_canonical(std::filesystem::absolute(name));
  };
  if (junit_ && json_ && file_of(junit) == file_of(json))
    throw BadInput(fmt::format("--json and --junit both name {}", json));
  if (junit == "-" || json == "-") dup2(STDERR_FILENO, STDOUT_FILENO);
}

Exit ReportFiles::write(Exit verdict, const Text& junit, const Text& json) {
  const auto attempt = [&](std::optional<AtomicFile>& file, const Text& text) {
    if (!file) return;
    try {
      file->append(text());
      file->commit();
    } catch (const std::exception& error) {
      print_error(error);
      if (verdict != Exit::Wrong) verdict = Exit::BadInput;
    }
    file.reset();
  };
  attempt(junit_, junit);
  attempt(json_, json);
  return verdict;
}

}  // namespace tile_verify::cli
