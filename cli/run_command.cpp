// tile-verify run
#include <fmt/format.h>

#include "commands.hpp"
#include "programs/run_program.hpp"
#include "support/escape.hpp"
#include "support/text.hpp"
#include "terminal.hpp"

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
  const std::vector files{arguments.junit, arguments.json, arguments.write_allow};
  for (std::size_t i = 0; i < files.size(); ++i) {
    if (files[i].empty()) continue;
    if (const auto program = find_program(arguments.words[0])) refuse_to_overwrite(*program, files[i]);
    if (!arguments.allow.empty() && &files[i] != &files.back()) refuse_to_overwrite(arguments.allow, files[i]);
    for (std::size_t j = 0; j < i; ++j) {
      if (!files[j].empty() && std::filesystem::weakly_canonical(std::filesystem::absolute(files[i])) ==
                                   std::filesystem::weakly_canonical(std::filesystem::absolute(files[j]))) {
        throw BadInput(fmt::format("two of --junit, --json and --write-allow name {}", files[i]));
      }
    }
  }
}

}  // namespace

Exit run_program_command(const RunArguments& arguments) {
  if (arguments.words.empty()) throw BadInput("run needs a program, as in: tile-verify run -- ./my_tests");
  ProgramRun run{.words = arguments.words,
                 .settings = {.gpu = runtime::gpu_named(arguments.gpu), .step_limit = arguments.step_limit},
                 .libraries = runtime_folder(),
                 .interrupted = interrupted,
                 .on_progress = progress_printer()};
  if (arguments.multiprocessors) run.settings.multiprocessors = *arguments.multiprocessors;
  if (!arguments.allow.empty()) run.allowances = load_allowances(arguments.allow);
  refuse_shared_names(arguments);
  // Opened first, so that a path that cannot be written is refused before a long run and not after it.
  std::optional<AtomicFile> junit;
  std::optional<AtomicFile> json;
  std::optional<AllowRecorder> recorder;
  if (!arguments.junit.empty()) junit.emplace(arguments.junit);
  if (!arguments.json.empty()) json.emplace(arguments.json);
  if (!arguments.write_allow.empty()) recorder.emplace(arguments.write_allow);

  catch_interrupts();
  const ProgramReport report = run_cuda_program(run);
  fmt::print(stderr, "{}", program_text(report));
  if (junit) {
    junit->append(program_junit(report));
    junit->commit();
  }
  if (json) {
    json->append(program_json(report));
    json->commit();
  }
  if (recorder) {
    recorder->keep(report.allowances);
    for (const runtime::ProgramFault& found : report.events.faults) recorder->record(found.fault);
    fmt::print(stderr, "{}\n", printable(recorder->commit()));
  }
  return exit_of(report.status());
}

}  // namespace tile_verify::cli
