#include "sparse.hpp"

#include <algorithm>

namespace tile_verify::cuda {
namespace {

using workload::Returned;

// Smaller buffers are copied whole. Someone's own kernel gets more, since it may read anywhere.
constexpr Index kLeastSparseBuiltInBytes = Index{1} << 20;
constexpr Index kLeastSparseUsersBytes = Index{64} << 20;
// A buffer this many times the size of the dense outputs can only be used in part.
constexpr Index kSparseRatio = 64;
constexpr std::uint64_t kDryRunSteps = std::uint64_t{1} << 28;

std::vector<Area*> sparse_areas(Job& job) {
  Index written = 0;
  for (const workload::Memory& memory : job.work->buffers)
    written += memory.returned == Returned::Whole ? memory.contents.size() : 0;
  const Index least = job.is_built_in() ? kLeastSparseBuiltInBytes : kLeastSparseUsersBytes;
  std::vector<Area*> sparse;
  for (Area& area : job.areas) {
    if (job.memory_of(area).contents.size() > std::max(least, kSparseRatio * written)) sparse.push_back(&area);
  }
  return sparse;
}

}  // namespace

std::optional<std::string> find_touched(Job& job, const backends::Simulation& simulation) {
  const std::vector<Area*> sparse = sparse_areas(job);
  if (sparse.empty()) return std::nullopt;
  workload::Workload dry_run = *job.work;
  for (workload::Memory& memory : dry_run.buffers) memory.returned = Returned::Nothing;
  for (const Area* area : sparse) dry_run.buffers[area->buffer].returned = Returned::Touched;
  for (workload::Launch& launch : dry_run.launches) launch.step_limit = kDryRunSteps;

  const workload::Result result = simulation.run(dry_run, job.entries);
  if (const auto* not_run = std::get_if<NotRun>(&result)) return not_run->reason;
  const Ran& ran = std::get<Ran>(result);
  if (std::ranges::count(ran.faults, FaultKind::StepLimit, &Fault::kind) != 0)
    return "the kernel does not end on the CPU";
  for (Area* area : sparse) {
    std::vector<ByteRange>& ranges = area->touched.emplace();
    for (const Patch& piece : ran.returned[area->buffer])
      ranges.push_back({piece.offset, piece.offset + std::ssize(piece.bytes)});
  }
  return std::nullopt;
}

}  // namespace tile_verify::cuda
