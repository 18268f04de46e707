#include "terminal.hpp"

#include <fmt/format.h>
#include <unistd.h>

#include <atomic>
#include <csignal>

#include "support/escape.hpp"
#include "support/text.hpp"

namespace tile_verify::cli {
namespace {

std::atomic<std::time_t> first_signal_at{0};

void on_signal(int signal) {
  // `timeout` and some CI runners signal both the process and its group, which is one request and not two.
  const std::time_t now = time(nullptr);
  std::time_t first = 0;
  if (first_signal_at.compare_exchange_strong(first, now) || now - first < 2) return;
  std::signal(signal, SIG_DFL);
  std::raise(signal);
}

}  // namespace

void catch_interrupts() {
  std::signal(SIGINT, on_signal);
  std::signal(SIGTERM, on_signal);
}

bool interrupted() { return first_signal_at != 0; }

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
