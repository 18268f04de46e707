// Saves a failure as a whole case, and says how to replay it.
#pragma once

#include "report/report.hpp"

namespace tile_verify {

struct FailureDestination {
  std::string checked_file;  // Replayed as it is, if it is the failing case.
  std::filesystem::path folder;
  std::string stem;  // Any text: it cannot steer where the file goes.
};

// Fills in the failure's `file` and `replay`. An older failure in the folder is never overwritten by another.
void save_failure(RunReport& run, const FailureDestination& destination);

// A failure as it was drawn, kept on disk while it shrinks, in case the program is killed.
class EarlyCopy {
 public:
  // Returns its file. Empty if the checked file is the failure, or if the folder cannot be written.
  std::string save(const FailureReport& drawn, const FailureDestination& destination);
  void remove();

 private:
  std::filesystem::path folder_;  // Of its own, since a large case has its buffers beside it.
};

}  // namespace tile_verify
