#include "process.hpp"

#include <fmt/format.h>
#include <sys/mman.h>
#include <sys/socket.h>
#include <unistd.h>

#include <cerrno>
#include <csignal>
#include <system_error>

#include "worker_program.hpp"

namespace tile_verify::cuda {
namespace {

constexpr const char* kWorkerName = "tile-verify-cuda-worker";
constexpr std::chrono::seconds kTimeToEnd{10};

[[noreturn]] void cannot_start(std::string_view step, int error) {
  throw BackendUnavailable(fmt::format("the process that drives the GPU cannot be started ({}: {})", step,
                                       std::generic_category().message(error)));
}

std::array<int, 2> socket_pair() {
  std::array<int, 2> sockets{};
  if (socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, sockets.data()) != 0) cannot_start("socketpair", errno);
  return sockets;
}

// What a kernel prints goes to standard error, clear of the results.
Process spawn(const std::string& program, const std::string& driver, const Descriptor& socket) try {
  return Process({.words = {kWorkerName, driver},
                  .program = program,
                  .input = socket.number(),
                  .output = STDERR_FILENO,
                  .own_session = true});
} catch (const std::system_error& error) {
  cannot_start(program, error.code().value());
}

Process spawn_worker(const Options& options, const Descriptor& socket) {
  if (!options.worker.empty()) return spawn(options.worker, options.driver, socket);
  const Descriptor file(memfd_create(kWorkerName, MFD_CLOEXEC));
  if (!file.is_open()) cannot_start("memfd_create", errno);
  const std::string_view program = worker_program();
  if (write(file.number(), program.data(), program.size()) != std::ssize(program)) cannot_start("write", errno);
  return spawn(fmt::format("/proc/self/fd/{}", file.number()), options.driver, socket);
}

}  // namespace

WorkerProcess::WorkerProcess(const Options& options) : WorkerProcess(options, socket_pair()) {}

WorkerProcess::WorkerProcess(const Options& options, std::array<int, 2> sockets)
    : channel_(sockets[0]), process_(spawn_worker(options, Descriptor(sockets[1]))) {}

// An orderly end lets a profiler or a sanitizer write its report. The worker's socket closes last, as it exits.
WorkerProcess::~WorkerProcess() {
  channel_.stop_sending();
  channel_.answers_within(kTimeToEnd);
}

void WorkerProcess::kill() const { process_.send(SIGKILL); }

}  // namespace tile_verify::cuda
