// gpu_instructions STRIDE RECORD: runs every STRIDE-th instruction test on the GPU and on the simulator, compares the
// two row by row, and writes what the GPU gave. gpu_instructions RECORD: holds the simulator to such a file, with no
// GPU. The exit status is the command line's: 0, 1 for a difference, or 3 for no verdict.
#include <fmt/format.h>

#include <cstdlib>

#include "card_record.hpp"
#include "case/outputs.hpp"
#include "gpu.hpp"
#include "support/atomic_file.hpp"
#include "workload/user_workload.hpp"

namespace tile_verify::cuda {
namespace {

using ptx::snippets::Row;
using ptx::snippets::Snippet;

// Enough to work the rule out from, once the card has gone.
constexpr int kMostRowsShown = 32;

struct Tally {
  int same = 0;
  int different = 0;
  int approximate = 0;  // Those of them that differ, as they may.
  int not_run = 0;
  std::string record;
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
  const UserKernel kernel{.grid = {std::ssize(rows) / snippet.block(), 1, 1},
                          .block = {snippet.block(), 1, 1},
                          .arguments = {BufferArgument{input}, BufferArgument{output}}};
  add_launches(work, kernel, {}, 0);
  const Job job(work, {{module, module->function("snippet")}});
  return gpu.run({&job, 1}).front();
}

Words words_of(const Ran& ran) {
  const Bytes& bytes = ran.returned[1][0].bytes;
  Words words(bytes.size() / 8);
  std::memcpy(words.data(), bytes.data(), bytes.size());
  return words;
}

// Empty if there is none.
std::string difference_of(const Snippet& snippet, const std::vector<Row>& rows, const Ran& ran) {
  if (!ran.faults.empty()) return fmt::format("{}: {}", name_of(ran.faults[0].kind), ran.faults[0].detail);
  const Words on_cpu = simulated_results(snippet);
  const Words on_gpu = words_of(ran);
  std::string shown;
  int count = 0;
  for (std::size_t i = 0; i < rows.size(); ++i) {
    if (snippet.same(on_gpu[i], on_cpu[i]) || ++count > kMostRowsShown) continue;
    shown += fmt::format("\n  row {}: a={:#x} b={:#x} c={:#x} gives {:#x} on the device and {:#x} on the simulator", i,
                         rows[i].a, rows[i].b, rows[i].c, on_gpu[i], on_cpu[i]);
  }
  return count == 0 ? "" : fmt::format("in {} of {} rows{}", count, rows.size(), shown);
}

void compare(Gpu& gpu, const Snippet& snippet, Tally& tally) {
  const std::vector<Row> rows = snippet.rows();
  const JobResult result = run_on_gpu(gpu, snippet, rows);
  if (const auto* not_run = std::get_if<NotRun>(&result)) {
    ++tally.not_run;
    fmt::print("NOT RUN  {}  {}\n", snippet.body, not_run->reason);
    return;
  }
  const Ran& ran = std::get<Ran>(result);
  if (ran.faults.empty() && !snippet.is_approximate) tally.record += record_line(snippet, words_of(ran));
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

int compare_all(std::size_t stride, const std::filesystem::path& record) {
  Gpu gpu(Options::from_environment());
  const ptx::snippets::Snippets snippets = snippets_for(gpu.facts().architecture);
  Tally tally{.record = record_header(gpu.facts().architecture, gpu.description())};
  for (std::size_t i = 0; i < snippets.size(); i += stride) compare(gpu, snippets[i], tally);
  write_file(record, tally.record);
  fmt::print("{} the same, {} different, {} approximate and different, {} not run, on {}\n", tally.same,
             tally.different, tally.approximate, tally.not_run, gpu.description());
  return tally.different != 0 ? 1 : tally.not_run != 0 || tally.same == 0 ? 3 : 0;
}

}  // namespace
}  // namespace tile_verify::cuda

int main(int argc, char** argv) try {
  if (argc == 2) return tile_verify::cuda::simulator_matches(argv[1]) ? 0 : 1;
  if (argc != 3) throw std::invalid_argument("usage: gpu_instructions [STRIDE] RECORD");
  return tile_verify::cuda::compare_all(std::max(1, std::stoi(argv[1])), argv[2]);
} catch (const std::exception& error) {
  std::fprintf(stderr, "gpu_instructions: %s\n", error.what());
  return 3;
}
