// What a person at a terminal needs during a long run: results as they come, and progress.
#pragma once

#include <tile_verify/space.hpp>

#include <chrono>
#include <optional>
#include <string>

namespace tile_verify::cli {

// To standard output, at once. If that fails the command goes on, and says so at its end.
void print_results(std::string_view text);

// One line on standard error, if that is a terminal. It is erased at the end of the scope.
class ProgressLine {
 public:
  explicit ProgressLine(const std::string& name);
  ProgressLine(const ProgressLine&) = delete;
  ProgressLine& operator=(const ProgressLine&) = delete;
  ~ProgressLine();

  void show(Index done, std::optional<Index> total);

 private:
  std::string name_;
  bool on_terminal_;
  std::chrono::steady_clock::time_point next_{};
};

}  // namespace tile_verify::cli
