#include "support/process.hpp"

#include "support/descriptor.hpp"

#include <fcntl.h>
#include <fmt/format.h>
#include <spawn.h>
#include <sys/wait.h>
#include <tile_verify/result.hpp>

#include <cerrno>
#include <csignal>
#include <cstdlib>
#include <ranges>
#include <system_error>

namespace tile_verify {
namespace {

bool is_program(const std::filesystem::path& file) {
  return access(file.c_str(), X_OK) == 0 && std::filesystem::is_regular_file(file);
}

std::vector<std::string> environment_with(const std::map<std::string, std::string>& changes) {
  std::vector<std::string> entries;
  for (char** entry = environ; *entry != nullptr; ++entry) {
    const std::string text = *entry;
    if (!changes.contains(text.substr(0, text.find('=')))) entries.push_back(text);
  }
  for (const auto& [name, value] : changes) entries.push_back(name + "=" + value);
  return entries;
}

std::vector<char*> null_terminated(const std::vector<std::string>& texts) {
  std::vector<char*> pointers(texts.size() + 1);
  for (std::size_t i = 0; i < texts.size(); ++i) pointers[i] = const_cast<char*>(texts[i].c_str());
  return pointers;
}

[[noreturn]] void throw_system_error(int error, const std::string& subject) {
  throw std::system_error(error, std::generic_category(), subject);
}

}  // namespace

std::string environment(const char* name) {
  const char* value = std::getenv(name);
  return value != nullptr ? value : "";
}

std::optional<std::filesystem::path> find_program(const std::string& name) {
  namespace fs = std::filesystem;
  if (name.find('/') != std::string::npos) return is_program(name) ? std::optional(fs::absolute(name)) : std::nullopt;
  const std::string folders = environment("PATH");
  for (const auto folder : std::views::split(folders, ':')) {
    const fs::path file = fs::path(folder.begin(), folder.end()) / name;
    if (is_program(file)) return fs::absolute(file);
  }
  return std::nullopt;
}

Process::Process(const Command& command) {
  const std::string program = command.program.empty() ? command.words.at(0) : command.program.string();
  const std::vector<std::string> variables = environment_with(command.environment);
  const std::vector<char*> word_pointers = null_terminated(command.words);
  const std::vector<char*> variable_pointers = null_terminated(variables);

  posix_spawn_file_actions_t actions;
  posix_spawn_file_actions_init(&actions);
  int stream = STDIN_FILENO;
  for (const int source : {command.input, command.output, command.errors}) {
    if (source != stream) posix_spawn_file_actions_adddup2(&actions, source, stream);
    ++stream;
  }
  if (!command.folder.empty()) posix_spawn_file_actions_addchdir_np(&actions, command.folder.c_str());
  posix_spawnattr_t attributes;
  posix_spawnattr_init(&attributes);
  if (command.own_session) posix_spawnattr_setflags(&attributes, POSIX_SPAWN_SETSID);
  const int error =
      posix_spawn(&id_, program.c_str(), &actions, &attributes, word_pointers.data(), variable_pointers.data());
  posix_spawnattr_destroy(&attributes);
  posix_spawn_file_actions_destroy(&actions);
  if (error != 0) throw_system_error(error, program);
}

Process::~Process() {
  if (ending_) return;
  send(SIGKILL);
  while (waitpid(id_, nullptr, 0) < 0 && errno == EINTR) continue;
}

// Only while the child is still ours to wait for: a program that ignores SIGCHLD frees its children's ids at once.
void Process::send(int signal) const {
  if (ending_) return;
  siginfo_t ended{};
  const bool is_ours = waitid(P_PID, static_cast<id_t>(id_), &ended, WEXITED | WNOHANG | WNOWAIT) == 0;
  if (is_ours && ended.si_pid == 0) kill(id_, signal);
}

Ending Process::wait() {
  if (ending_) return *ending_;
  int status = 0;
  while (waitpid(id_, &status, 0) < 0) {
    if (errno != EINTR) throw_system_error(errno, "waiting for it");
  }
  return ending_.emplace(WIFSIGNALED(status) ? Ending{.signal = WTERMSIG(status)}
                                             : Ending{.exit_code = WEXITSTATUS(status)});
}

bool run_program(const std::vector<std::string>& words, const std::filesystem::path& folder,
                 const std::filesystem::path& log) try {
  const Descriptor nothing(open("/dev/null", O_RDONLY | O_CLOEXEC));
  const Descriptor text(open(log.c_str(), O_WRONLY | O_CREAT | O_TRUNC | O_CLOEXEC, 0600));
  if (!nothing.is_open() || !text.is_open()) throw_system_error(errno, log);
  const Command command{
      .words = words, .folder = folder, .input = nothing.number(), .output = text.number(), .errors = text.number()};
  const Ending ending = Process(command).wait();
  if (ending.signal != 0) throw BackendUnavailable(fmt::format("{} was killed by signal {}", words[0], ending.signal));
  return ending.succeeded();
} catch (const std::system_error& error) {
  throw BackendUnavailable(fmt::format("{} cannot be run: {}", words[0], error.code().message()));
}

}  // namespace tile_verify
