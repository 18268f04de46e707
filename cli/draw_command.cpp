// tile-verify draw
#include <fmt/format.h>
#include <tile_verify/ptx_backend.hpp>
#include <tile_verify/refusal.hpp>

#include "campaign/backend_runner.hpp"
#include "commands.hpp"
#include "draw/draw.hpp"
#include "files/npy.hpp"
#include "jobs.hpp"
#include "support/atomic_file.hpp"

namespace tile_verify::cli {
namespace {

struct KernelRun {
  Observed observed;
  diagnosis::Explanation explanation;
};

// Throws BackendUnavailable, or BadInput for a kernel that does not compile.
KernelRun run_on_simulator(const Specimen& specimen) {
  const std::unique_ptr<Backend> backend = ptx_backend();
  const std::array specimens{&specimen};
  Outcome outcome = std::move(BackendRunner(*backend).run(specimens).front());
  if (const auto* not_run = std::get_if<NotRun>(&outcome)) throw BackendUnavailable(not_run->reason);
  KernelRun run{std::get<Observed>(std::move(outcome))};
  if (specimen.judge(run.observed).failure) run.explanation = specimen.explain_on(*backend, run.observed);
  return run;
}

// A read has a picture even where its kernel cannot be run.
std::string page_of_read(const Specimen& specimen, const std::optional<std::string>& actual, const std::string& title) {
  const Case& c = *specimen.as_read();
  if (actual) return draw_page(c, read_output_npy(*actual, c).bytes, title);
  std::optional<KernelRun> run;
  try {
    if (c.kernel) run = run_on_simulator(specimen);
  } catch (const std::runtime_error& error) {
    print_error(std::runtime_error(fmt::format("the kernel is left out of the picture: {}", error.what())));
  }
  if (!run) return draw_page(c, std::nullopt, title);
  const Bytes& output = run->observed.output;
  return draw_page(c, output.empty() ? std::nullopt : std::optional(std::span(output)), title, &run->explanation);
}

}  // namespace

Exit draw(const std::string& file, const std::optional<std::string>& actual, const std::string& out) {
  refuse_to_overwrite(file, out);
  if (actual) refuse_to_overwrite(*actual, out);
  const std::shared_ptr<const Specimen> specimen = open_one(file);
  const workload::Workload workload = specimen->workload().workload;
  refuse_to_overwrite_parts(workload, out);
  const bool is_read = specimen->as_read() != nullptr;
  if (!is_read && (actual || workload.launches.empty()))
    throw BadInput(file + ": a consumer or a quantizer is drawn from a run of its kernel, and not from an array");
  const std::string title = std::filesystem::path(file).filename();
  within_memory(file, specimen->size(), [&] {
    write_file(out, is_read ? page_of_read(*specimen, actual, title)
                            : draw_run(run_on_simulator(*specimen).explanation, title));
  });
  return Exit::Right;
}

}  // namespace tile_verify::cli
