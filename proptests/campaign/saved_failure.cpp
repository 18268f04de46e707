#include "campaign/saved_failure.hpp"

#include <fcntl.h>
#include <fmt/format.h>
#include <unistd.h>
#include <tile_verify/refusal.hpp>

#include <algorithm>

#include "support/escape.hpp"
#include "support/filesystem.hpp"

namespace tile_verify {
namespace {

namespace fs = std::filesystem;

// Creating the file claims its name, even against another shard that writes to the same folder.
bool claim(const fs::path& file) {
  const int descriptor = open(file.c_str(), O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0666);
  if (descriptor >= 0) return close(descriptor) == 0;
  if (errno == EEXIST) return false;
  throw BadInput(fmt::format("{}: {}", file.string(), std::generic_category().message(errno)));
}

fs::path save_under_new_name(const FailureReport& failure, const fs::path& folder, const std::string& stem) {
  std::vector<fs::path> taken;
  fs::path file = folder / (stem + ".json");
  while (!claim(file)) {
    taken.push_back(file);
    file = folder / fmt::format("{}-{}.json", stem, taken.size() + 1);
  }
  try {
    failure.save(file);
  } catch (...) {
    fs::remove(file);
    throw;
  }
  // A second run of one seed adds no second copy.
  const std::string saved = read_file(file);
  const auto twin = std::ranges::find_if(taken, [&](const fs::path& older) { return contents_of(older) == saved; });
  if (twin == taken.end()) return file;
  fs::remove(file);
  return *twin;
}

}  // namespace

std::string EarlyCopy::save(const FailureReport& drawn, const FailureDestination& destination) {
  if (!drawn.save) return {};
  const std::string name = fmt::format("{}-{}", file_name_from(destination.stem), drawn.case_index);
  try {
    folder_ = destination.folder / fmt::format("{}.unshrunk-{}", name, getpid());
    make_folder(folder_);
    drawn.save(folder_ / (name + ".json"));
    return folder_ / (name + ".json");
  } catch (const BadInput&) {
    remove();  // Saving the shrunk failure will meet the same error, and report it.
    return {};
  }
}

void EarlyCopy::remove() {
  std::error_code ignored;
  if (!folder_.empty()) fs::remove_all(folder_, ignored);
}

void save_failure(RunReport& run, const FailureDestination& destination) {
  FailureReport& failure = *run.failure;
  failure.file = destination.checked_file;
  if (failure.save) {
    make_folder(destination.folder);
    failure.file = save_under_new_name(failure, destination.folder,
                                       fmt::format("{}-{}", file_name_from(destination.stem), failure.case_index));
  }
  const std::string path = failure.file.starts_with('-') ? "./" + failure.file : failure.file;
  failure.replay = fmt::format("tile-verify check {} --backend {}", shell_word(path), run.backend);
}

}  // namespace tile_verify
