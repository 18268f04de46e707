// tile-verify run
#include <fmt/format.h>
#include <tile_verify/refusal.hpp>

#include "commands.hpp"
#include "programs/run_program.hpp"
#include "report_files.hpp"
#include "signals.hpp"
#include "support/escape.hpp"
#include "support/text.hpp"

namespace tile_verify::cli {
namespace {

// Beside the command in a build folder, and under lib/ once installed.
std::filesystem::path runtime_folder() {
  const std::filesystem::path here = std::filesystem::read_symlink("/proc/self/exe").parent_path();
  const std::filesystem::path installed = (here / TILE_VERIFY_INSTALLED_RUNTIME).lexically_normal();
  return std::filesystem::exists(here / "runtime/libcuda.so.1") ? here / "runtime" : installed;
}

// In whole lines and seldom, since a line that is redrawn would erase what the program prints.
std::function<void(const runtime::Tally&)> progress_printer() {
  using Clock = std::chrono::steady_clock;
  static constexpr std::chrono::seconds kPause{10};
  return
      [on_terminal = isatty(STDERR_FILENO) != 0, next = Clock::now() + kPause](const runtime::Tally& events) mutable {
        if (!on_terminal || events.launches.empty() || Clock::now() < next) return;
        next = Clock::now() + kPause;
        fmt::print(stderr, "tile-verify: launch {}, {} so far: {:.80}\n", count_text(events.launch_count()),
                   count_text(std::ssize(events.faults), "fault"), printable(events.last_kernel));
      };
}

void refuse_shared_names(const RunArguments& arguments) {
  const std::string program = find_program(arguments.words[0]).value_or("");
  refuse_to_overwrite(program, arguments.write_allow);
  for (const std::string& report : {arguments.junit, arguments.json}) {
    for (const std::string& other : {program, arguments.allow, arguments.write_allow})
      refuse_to_overwrite(other, report);
  }
}

}  // namespace

Exit run_program_command(const RunArguments& arguments) {
  if (arguments.words.empty()) throw BadInput("run needs a program, as in: tile-verify run -- ./my_tests");
  ProgramRun run{.words = arguments.words,
                 .settings = {.gpu = runtime::gpu_named(arguments.gpu),
                              .step_limit = arguments.step_limit,
                              .threads = arguments.threads},
                 .libraries = runtime_folder(),
                 .interrupted = interrupted,
                 .on_progress = progress_printer()};
  if (arguments.multiprocessors) run.settings.multiprocessors = *arguments.multiprocessors;
  if (!arguments.allow.empty()) run.allowances = load_allowances(arguments.allow);
  refuse_shared_names(arguments);
  ReportFiles files(arguments.junit, arguments.json);
  std::optional<AllowRecorder> recorder;
  if (!arguments.write_allow.empty()) recorder.emplace(arguments.write_allow);

  catch_interrupts();
  const ProgramReport report = run_cuda_program(run);
  fmt::print(stderr, "{}", program_text(report));
  const Exit exit = files.write(
      exit_of(report.status()), [&] { return program_junit(report); }, [&] { return program_json(report); });
  if (recorder) {
    recorder->keep(report.allowances);
    for (const runtime::ProgramFault& found : report.events.faults) recorder->record(found.fault);
    fmt::print(stderr, "{}\n", printable(recorder->commit()));
  }
  return exit;
}

}  // namespace tile_verify::cli
