#include "programs/run_program.hpp"

#include <fmt/format.h>
#include <sys/wait.h>
#include <tile_verify/refusal.hpp>

#include <csignal>
#include <thread>
#include <utility>

#include "runtime/journal.hpp"
#include "support/atomic_file.hpp"
#include "support/filesystem.hpp"

namespace tile_verify {
namespace {

using Clock = std::chrono::steady_clock;
using namespace std::chrono_literals;

constexpr const char* kRedirectLibrary = "libtile_verify_redirect.so";

Command command_for(const ProgramRun& run, const std::filesystem::path& journal) {
  const std::optional<std::filesystem::path> program = find_program(run.words.at(0));
  if (!program) throw BadInput(fmt::format("{}: there is no such program, or it may not be executed", run.words[0]));
  const std::string redirect = run.libraries / kRedirectLibrary;
  if (!std::filesystem::exists(redirect))
    throw BackendUnavailable("the CUDA runtime is missing: there is no " + redirect);
  if (redirect.find(':') != std::string::npos) {
    throw BackendUnavailable("LD_AUDIT cannot name a path with a colon, such as " + redirect);
  }
  runtime::Settings settings = run.settings;
  settings.journal = journal;
  Command command{.words = run.words, .program = *program, .environment = settings.environment()};
  const std::string others = environment("LD_AUDIT");
  command.environment["LD_AUDIT"] = others.empty() ? redirect : redirect + ":" + others;
  // With an auditor, glibc sets aside threads' static storage before it sees what the program's libraries need.
  const std::string tunables = environment("GLIBC_TUNABLES");
  command.environment["GLIBC_TUNABLES"] =
      "glibc.rtld.optional_static_tls=16384" + (tunables.empty() ? "" : ":" + tunables);
  return command;
}

bool has_ended(const Process& process) {
  siginfo_t ended{};
  return waitid(P_PID, static_cast<id_t>(process.id()), &ended, WEXITED | WNOHANG | WNOWAIT) != 0 || ended.si_pid != 0;
}

Ending supervise(const ProgramRun& run, Process& process, runtime::JournalReader& journal, runtime::Tally& events) {
  std::optional<Clock::time_point> interrupted_at;
  bool was_asked = false;
  while (!has_ended(process)) {
    std::this_thread::sleep_for(10ms);
    journal.read_into(events);
    run.on_progress(events);
    if (!interrupted_at && run.interrupted()) interrupted_at = Clock::now();
    if (!interrupted_at) continue;
    // A terminal's Ctrl-C has reached the program too, so it gets a moment to end by itself.
    if (Clock::now() - *interrupted_at > 500ms && !std::exchange(was_asked, true)) process.send(SIGTERM);
    if (Clock::now() - *interrupted_at > 1500ms) process.send(SIGKILL);
  }
  return process.wait();
}

}  // namespace

ProgramReport run_cuda_program(const ProgramRun& run) {
  const TemporaryFolder folder;
  const std::filesystem::path journal_file = std::filesystem::absolute(folder / "journal");
  write_file(journal_file, "");
  runtime::JournalReader journal(journal_file);
  const Command command = command_for(run, journal_file);
  ProgramReport report{.words = run.words, .gpu = fmt::format("sm_{}", run.settings.gpu.architecture)};
  const Clock::time_point start = Clock::now();
  std::optional<Process> process;
  try {
    process.emplace(command);
  } catch (const std::system_error& error) {
    throw BadInput(fmt::format("{} cannot be started: {}", run.words[0], error.code().message()));
  }
  report.ending = supervise(run, *process, journal, report.events);
  report.seconds = std::chrono::duration<double>(Clock::now() - start).count();
  report.interrupted = run.interrupted();
  journal.read_into(report.events);
  if (journal.ends_in_a_line()) report.events.add(runtime::Gap{"the runtime's journal is cut short"});

  AllowList allowed(run.allowances);
  std::erase_if(report.events.faults, [&](const runtime::ProgramFault& found) { return allowed.admit(found.fault); });
  report.allowances = allowed.uses();
  return report;
}

}  // namespace tile_verify
