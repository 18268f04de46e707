#include "process.hpp"

#include <fmt/format.h>
#include <spawn.h>
#include <sys/mman.h>
#include <sys/socket.h>
#include <sys/wait.h>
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
pid_t spawn(const std::string& program, const std::string& driver, const Descriptor& socket) {
  posix_spawn_file_actions_t files;
  posix_spawn_file_actions_init(&files);
  posix_spawn_file_actions_adddup2(&files, socket.number(), STDIN_FILENO);
  posix_spawn_file_actions_adddup2(&files, STDERR_FILENO, STDOUT_FILENO);
  posix_spawnattr_t attributes;
  posix_spawnattr_init(&attributes);
  posix_spawnattr_setflags(&attributes, POSIX_SPAWN_SETSID);
  const std::array<const char*, 3> arguments{kWorkerName, driver.c_str(), nullptr};
  pid_t id = 0;
  const int error =
      posix_spawn(&id, program.c_str(), &files, &attributes, const_cast<char* const*>(arguments.data()), environ);
  posix_spawnattr_destroy(&attributes);
  posix_spawn_file_actions_destroy(&files);
  if (error != 0) cannot_start(program, error);
  return id;
}

pid_t spawn_carried_worker(const std::string& driver, const Descriptor& socket) {
  const Descriptor file(memfd_create(kWorkerName, MFD_CLOEXEC));
  if (file.number() < 0) cannot_start("memfd_create", errno);
  const std::string_view program = worker_program();
  if (write(file.number(), program.data(), program.size()) != std::ssize(program)) cannot_start("write", errno);
  return spawn(fmt::format("/proc/self/fd/{}", file.number()), driver, socket);
}

}  // namespace

Process::Process(const Options& options) : Process(options, socket_pair()) {}

Process::Process(const Options& options, std::array<int, 2> sockets) : channel_(sockets[0]) {
  const Descriptor theirs(sockets[1]);
  id_ = options.worker.empty() ? spawn_carried_worker(options.driver, theirs)
                               : spawn(options.worker, options.driver, theirs);
}

// An orderly end lets a profiler or a sanitizer write its report. The worker's socket closes last, as it exits.
Process::~Process() {
  channel_.stop_sending();
  channel_.answers_within(kTimeToEnd);
  kill();
  while (waitpid(id_, nullptr, 0) < 0 && errno == EINTR) continue;
}

// Only while the child is still ours to wait for: a program that ignores SIGCHLD frees its children's ids at once.
void Process::kill() const {
  siginfo_t ended{};
  const bool is_ours = waitid(P_PID, static_cast<id_t>(id_), &ended, WEXITED | WNOHANG | WNOWAIT) == 0;
  if (is_ours && ended.si_pid == 0) ::kill(id_, SIGKILL);
}

}  // namespace tile_verify::cuda
