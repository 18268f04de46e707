#include "terminal.hpp"

#include <fmt/format.h>
#include <unistd.h>

#include <cstdio>

#include "support/escape.hpp"
#include "support/text.hpp"

namespace tile_verify::cli {

void print_results(std::string_view text) {
  std::fwrite(text.data(), 1, text.size(), stdout);
  std::fflush(stdout);
}

ProgressLine::ProgressLine(const std::string& name)
    : name_(printable(name)), on_terminal_(isatty(STDERR_FILENO) != 0) {}

ProgressLine::~ProgressLine() {
  if (on_terminal_) std::fputs("\r\x1b[K", stderr);
}

void ProgressLine::show(Index done, std::optional<Index> total) {
  if (!on_terminal_ || std::chrono::steady_clock::now() < next_) return;
  next_ = std::chrono::steady_clock::now() + std::chrono::milliseconds(100);
  const std::string count = total ? fmt::format("{} of {}", count_text(done), count_text(*total)) : count_text(done);
  // Wrapping is off for this line, or a long name would scroll.
  fmt::print(stderr, "\r\x1b[K\x1b[?7l{}  {}\x1b[?7h", count, name_);
}

}  // namespace tile_verify::cli
