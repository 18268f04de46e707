// How events leave a program: each process appends a line for each to one file, which so outlives a crash.
#pragma once

#include <filesystem>
#include <fstream>

#include "runtime/events.hpp"

namespace tile_verify::runtime {

// Returns whether the whole line was written. The file must exist.
bool append_to_journal(const std::filesystem::path& journal, const Event& event);

class JournalReader {
 public:
  explicit JournalReader(const std::filesystem::path& journal) : lines_(journal) {}

  // Adds the whole lines that have come since the last time. One that is no event is a gap.
  void read_into(Tally& tally);
  bool ends_in_a_line() const { return !partial_.empty(); }

 private:
  std::ifstream lines_;
  std::string partial_;
};

}  // namespace tile_verify::runtime
