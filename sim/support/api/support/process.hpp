// Other programs, run without a shell.
#pragma once

#include <sys/types.h>
#include <unistd.h>

#include <filesystem>
#include <map>
#include <optional>
#include <string>
#include <vector>

namespace tile_verify {

// Empty if it is not set.
std::string environment(const char* name);

// As a shell finds it: on the PATH, unless the name has a slash. The result is absolute.
std::optional<std::filesystem::path> find_program(const std::string& name);

struct Command {
  std::vector<std::string> words;                  // The program's name, then its arguments.
  std::filesystem::path program;                   // The file to run; by default the first word, as a path.
  std::filesystem::path folder;                    // By default, the current one.
  std::map<std::string, std::string> environment;  // Set on top of this process's.
  // Descriptors of this process that become the program's streams.
  int input = STDIN_FILENO;
  int output = STDOUT_FILENO;
  int errors = STDERR_FILENO;
  bool own_session = false;  // Out of reach of the terminal's signals.
};

struct Ending {
  int exit_code = 0;
  int signal = 0;  // The one that killed it, or 0.

  bool succeeded() const { return exit_code == 0 && signal == 0; }
};

// Started by exec, never by a bare fork, so this process's threads do not matter. It does not outlive this object.
class Process {
 public:
  // Throws std::system_error where the program cannot be started.
  explicit Process(const Command& command);
  Process(const Process&) = delete;
  Process& operator=(const Process&) = delete;
  ~Process();

  pid_t id() const { return id_; }
  // Does nothing once the program has ended.
  void send(int signal) const;
  // Throws std::system_error if the ending was lost, as it is where SIGCHLD is ignored.
  Ending wait();

 private:
  pid_t id_ = 0;
  std::optional<Ending> ending_;
};

// Runs a tool to its end, with no input and both output streams in `log`. Returns whether it exited with 0.
// Throws BackendUnavailable if it cannot be started, or is killed.
bool run_program(const std::vector<std::string>& words, const std::filesystem::path& folder,
                 const std::filesystem::path& log);

}  // namespace tile_verify
