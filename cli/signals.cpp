#include "signals.hpp"

#include <semaphore.h>
#include <unistd.h>

#include <atomic>
#include <cerrno>
#include <csignal>
#include <cstdlib>

#include "support/atomic_file.hpp"

namespace tile_verify::cli {
namespace {

std::atomic<bool> is_running{false};
std::atomic<bool> is_catching{false};
std::atomic<const OrderlyEnd::WindUp*> current_wind_up{nullptr};
std::atomic<std::time_t> first_signal_at{0};
sem_t wake_watchdog;  // A signal handler may post to it.

void end_by(int signal) {
  remove_unfinished_files();
  std::signal(signal, SIG_DFL);
  std::raise(signal);
}

void on_signal(int signal) {
  if (!is_catching) return end_by(signal);
  const std::time_t now = time(nullptr);
  std::time_t first = 0;
  if (first_signal_at.compare_exchange_strong(first, now)) {
    sem_post(&wake_watchdog);
  } else if (signal != SIGPIPE && now - first >= 2) {
    // Not sooner: `timeout` and some CI runners signal both the process and its group, which is one request.
    end_by(signal);
  }
}

void handle_unless_ignored(int signal) {
  if (std::signal(signal, on_signal) == SIG_IGN) std::signal(signal, SIG_IGN);  // As under nohup.
}

[[noreturn]] void end_early(const std::string& why) {
  const OrderlyEnd::WindUp* wind_up = current_wind_up;
  const Exit exit = wind_up != nullptr ? (*wind_up)(why) : Exit::NoVerdict;
  remove_unfinished_files();
  _exit(static_cast<int>(exit));
}

// libgomp calls exit(1) when it cannot start a thread.
void on_library_exit() {
  if (!is_running) return;
  const std::string why =
      "the threads could not be started, or memory ran out; try fewer, with --threads or OMP_NUM_THREADS";
  print_error(std::runtime_error(why));
  end_early(why);
}

void watch() {
  while (sem_wait(&wake_watchdog) != 0) continue;
  if (current_wind_up == nullptr) return;
  timespec deadline{};
  clock_gettime(CLOCK_MONOTONIC, &deadline);
  ++deadline.tv_sec;
  while (sem_clockwait(&wake_watchdog, CLOCK_MONOTONIC, &deadline) != 0) {
    if (errno != EINTR && current_wind_up != nullptr) end_early("interrupted");
  }
}

}  // namespace

Exit guarding_the_end(const std::function<Exit()>& command) {
  sem_init(&wake_watchdog, 0, 0);
  for (const int signal : {SIGINT, SIGTERM, SIGHUP, SIGPIPE}) handle_unless_ignored(signal);
  // The write then fails, and is reported. A handler, unlike SIG_IGN, is not passed on to other programs.
  std::signal(SIGXFSZ, [](int /*signal*/) {});
  std::atexit(on_library_exit);
  is_running = true;
  const Exit exit = command();
  is_running = false;
  return exit;
}

void catch_interrupts() {
  is_catching = true;
  std::signal(SIGINT, on_signal);  // A shell starts a background job with it ignored.
}

OrderlyEnd::OrderlyEnd(WindUp wind_up) : wind_up_(std::move(wind_up)) {
  watchdog_ = std::thread(watch);
  current_wind_up = &wind_up_;
  catch_interrupts();
}

OrderlyEnd::~OrderlyEnd() {
  current_wind_up = nullptr;
  sem_post(&wake_watchdog);
  watchdog_.join();
}

bool interrupted() { return first_signal_at != 0; }

}  // namespace tile_verify::cli
