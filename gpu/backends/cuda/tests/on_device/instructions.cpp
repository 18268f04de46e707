// Runs the executor's instruction tests on the GPU, and compares the two row by row. Usage: gpu_instructions [STRIDE],
// to take every STRIDE-th test. The exit status is the command line's: 0, 1 for a difference, or 3 for no verdict.
#include <fmt/format.h>
#include <tile_verify/launch_ptx.hpp>

#include <cstdlib>

#include "case/outputs.hpp"
#include "gpu.hpp"
#include "snippets/snippet.hpp"
#include "workload/user_workload.hpp"

namespace tile_verify::cuda {
namespace {

using ptx::snippets::Row;
using ptx::snippets::Snippet;
using Words = std::vector<std::uint64_t>;

constexpr std::uint32_t kWarp = 32;
constexpr int kFirstWithoutSuccessors = 100;  // Its "a" target runs on that architecture alone.

struct Tally {
  int same = 0;
  int different = 0;
  int approximate = 0;  // Those of them that differ, as they may.
  int too_new = 0;
  int not_run = 0;
};

template <class T>
Bytes bytes_of(const std::vector<T>& values) {
  const auto* first = reinterpret_cast<const std::uint8_t*>(values.data());
  return {first, first + values.size() * sizeof(T)};
}

JobResult run_on_gpu(Gpu& gpu, const Snippet& snippet, const std::vector<Row>& rows) {
  const auto module = std::make_shared<const ptx::Module>(snippet.module(), "snippet");
  workload::Workload work;
  const BufferId input = work.add({{"rows", StoredBytes::owning(bytes_of(rows))}});
  const BufferId output =
      work.add({writable_buffer("results", 8 * std::ssize(rows), Initial::Unwritten), workload::Returned::Whole});
  const UserKernel kernel{.grid = {std::ssize(rows) / kWarp, 1, 1},
                          .block = {kWarp, 1, 1},
                          .arguments = {BufferArgument{input}, BufferArgument{output}}};
  add_launches(work, kernel, {}, 0);
  const Job job(work, {{module, module->function("snippet")}});
  return gpu.run({&job, 1}).front();
}

// Empty if there is none.
std::string difference_of(const Snippet& snippet, const std::vector<Row>& rows, const Ran& ran) {
  if (!ran.faults.empty()) return fmt::format("{}: {}", name_of(ran.faults[0].kind), ran.faults[0].detail);
  Words on_cpu(rows.size());
  launch_ptx(snippet.module(), "snippet", {{static_cast<std::uint32_t>(rows.size() / kWarp)}, {kWarp}},
             {ptx_input(rows), ptx_output(on_cpu)});
  std::string first;
  int count = 0;
  for (std::size_t i = 0; i < rows.size(); ++i) {
    std::uint64_t on_gpu = 0;
    std::memcpy(&on_gpu, &ran.returned[1][0].bytes[8 * i], 8);
    if (snippet.same(on_gpu, on_cpu[i]) || ++count > 1) continue;
    first = fmt::format("a={:#x} b={:#x} c={:#x} gives {:#x} on the device and {:#x} on the executor", rows[i].a,
                        rows[i].b, rows[i].c, on_gpu, on_cpu[i]);
  }
  return count == 0 ? "" : fmt::format("{} ({} of {} rows)", first, count, rows.size());
}

void compare(Gpu& gpu, const Snippet& snippet, Tally& tally) {
  const int architecture = gpu.facts().architecture;
  if (snippet.architecture >= kFirstWithoutSuccessors ? architecture != snippet.architecture
                                                      : architecture < snippet.architecture) {
    ++tally.too_new;
    return;
  }
  const std::vector<Row> rows = snippet.rows();
  const JobResult result = run_on_gpu(gpu, snippet, rows);
  if (const auto* not_run = std::get_if<NotRun>(&result)) {
    ++tally.not_run;
    fmt::print("NOT RUN  {}  {}\n", snippet.body, not_run->reason);
    return;
  }
  const Ran& ran = std::get<Ran>(result);
  const std::string difference = difference_of(snippet, rows, ran);
  if (difference.empty()) {
    ++tally.same;
  } else if (snippet.is_approximate && ran.faults.empty()) {
    ++tally.approximate;
  } else {
    ++tally.different;
    fmt::print("DIFFERS  {}  {}\n", snippet.body, difference);
    std::fflush(stdout);
  }
}

int compare_all(std::size_t stride) {
  Gpu gpu(Options::from_environment());
  const ptx::snippets::Snippets snippets = ptx::snippets::all_snippets();
  Tally tally;
  for (std::size_t i = 0; i < snippets.size(); i += stride) compare(gpu, snippets[i], tally);
  fmt::print(
      "{} the same, {} different, {} approximate and different, {} for another architecture, {} not run, on {}\n",
      tally.same, tally.different, tally.approximate, tally.too_new, tally.not_run, gpu.description());
  return tally.different != 0 ? 1 : tally.not_run != 0 || tally.same == 0 ? 3 : 0;
}

}  // namespace
}  // namespace tile_verify::cuda

int main(int argc, char** argv) try {
  return tile_verify::cuda::compare_all(argc > 1 ? std::max(1, std::stoi(argv[1])) : 1);
} catch (const std::exception& error) {
  std::fprintf(stderr, "gpu_instructions: %s\n", error.what());
  return 3;
}
