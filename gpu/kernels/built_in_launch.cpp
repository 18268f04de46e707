#include "kernels/built_in_launch.hpp"

#include "case/outputs.hpp"
#include "kernels/prepared.hpp"
#include "kernels/trace.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cstring>

namespace tile_verify {
namespace {

using kernels::KernelId;
using kernels::Prepared;

// In the order of KernelId.
constexpr std::array<std::string_view, 9> kEntries{
    "tile_verify_read_32", "tile_verify_read_64",   "tile_verify_staged_32",          "tile_verify_staged_64",
    "tile_verify_bulk_64", "tile_verify_paged_fp8", "tile_verify_paged_fp8_unpinned", "tile_verify_int4",
    "tile_verify_nvfp4"};

constexpr Index kMostTracedLeaves = Index{1} << 24;
constexpr Index kLeastCellsOfAThread = 64;
// A walk may give one thread every cell, and any number of leaves that hold none.
constexpr std::uint64_t kLeastSteps = std::uint64_t{1} << 30;
constexpr std::uint64_t kStepsACell = 1 << 14;

using HostSource = device::RunTimeSource<std::uint64_t, device::GlobalMemory<0>>;

static_assert(kTraceHeaderBytes == Index{4} * kernels::kTraceHeaderWords);

// A longer line is staged as several of 16 bytes, so that a chunk fits in shared memory whatever the cube.
bool prepare_stages(const Case& c, device::Plan& plan) {
  const int least_bits = c.read.delivery == Delivery::Bulk ? 128 : 32;
  if (c.read.delivery == Delivery::Sync || plan.read.width * plan.operand_bits() < least_bits) return false;
  plan.read.width = std::min(plan.read.width, 128 / plan.operand_bits());
  return true;
}

void choose_kernel(const Case& c, Prepared& prepared) {
  device::Plan& plan = prepared.lowered.plan;
  if (const auto tuned = kernels::match_tuned(c, prepared.lowered)) {
    prepared.kernel = tuned->kernel;
    prepared.sizes = tuned->sizes;
  } else if (prepare_stages(c, plan)) {
    const bool is_bulk = c.read.delivery == Delivery::Bulk;
    prepared.kernel = is_bulk ? KernelId::Bulk64 : plan.fits_32_bits ? KernelId::Staged32 : KernelId::Staged64;
    const Index chunk_cells = Index{kernels::kLongestChunk} * plan.read.width;
    prepared.schedule.sharing = kernels::share_leaves(plan, plan.read.width, chunk_cells);
    prepared.schedule.staging = kernels::stage_leaves(plan, prepared.schedule.sharing, is_bulk ? 2 : 0);
  } else {
    prepared.kernel = plan.fits_32_bits ? KernelId::Read32 : KernelId::Read64;
    const int strip_cells = plan.read.width > 1 ? plan.read.width : device::kMaxWidth;
    prepared.schedule.sharing = kernels::share_leaves(plan, strip_cells, kLeastCellsOfAThread);
  }
}

LaunchShape shape_of(const device::Plan& plan) {
  const device::Grid grid = device::grid_of(HostSource{plan});
  return {{grid[0], grid[1], grid[2]}, plan.plane_width, plan.planes + plan.fillers};
}

// No fewer than the leaves that all workers visit: by the steps of the levels, and by the leaves inside the space,
// each of which every worker of a routed cut may visit. Doubles, since the products may be huge.
double most_visits(const device::Plan& plan) {
  using device::detail::quotient_up;
  double by_steps = 1;
  double by_space = 1;
  for (int depth = 0; depth < plan.levels.size(); ++depth) {
    const device::Level& level = plan.levels[depth];
    double steps = 1;
    double workers = 1;
    for (const device::Cut& cut : level.cuts) {
      const Index tiles = device::detail::tiles_of(HostSource{plan}, depth, cut);
      const auto sharers =
          static_cast<double>(level.scope == device::Scope::Walk ? 1 : device::detail::workers_of(cut, tiles));
      workers *= sharers;
      steps *= cut.routed.given ? sharers : static_cast<double>(tiles);
      if (cut.routed.given) by_space *= sharers;
    }
    by_steps *= std::min(steps, workers * static_cast<double>(level.range.count));
  }
  for (int axis = 0; axis < plan.rank; ++axis)
    by_space *= static_cast<double>(quotient_up(plan.edges[0][axis].factor, kernels::leaf_edge(plan, axis)));
  return std::min(by_steps, by_space);
}

Index record_bytes(const Prepared& prepared) { return Index{4} * (kernels::kWorkerWords + prepared.lowered.plan.rank); }

// The entry's only parameter: a struct by value.
template <class Parameters>
workload::Value argument_of(Parameters parameters, const Prepared& prepared, BufferId output, BufferId trace) {
  workload::Value value{workload::ValueKind::Struct, Bytes(sizeof(parameters))};
  const auto point = [&](const auto& field, BufferId buffer) {
    value.pointers.push_back(
        {reinterpret_cast<const char*>(&field) - reinterpret_cast<const char*>(&parameters), buffer});
  };
  auto& pointers = parameters.pointers;
  int slot = 0;
  for (BufferId buffer : prepared.lowered.buffers) point(pointers.inputs.buffers[slot++], buffer);
  point(pointers.output, output);
  point(pointers.trace, trace);
  pointers.trace_capacity = prepared.trace_capacity;
  std::memcpy(value.bytes.data(), &parameters, sizeof(parameters));
  return value;
}

Visit visit_in(std::span<const std::uint8_t> record) {
  std::array<std::uint32_t, kernels::kWorkerWords + kMaxAxes> words{};
  std::memcpy(words.data(), record.data(), record.size());
  Visit visit{.worker = {{words[0], words[1], words[2]}, words[3], words[4]}};
  std::copy_n(words.begin() + kernels::kWorkerWords, kMaxAxes, visit.leaf.values.begin());
  return visit;
}

}  // namespace

std::variant<BuiltInLaunch, NotRun> BuiltInLaunch::of(const Case& c, bool trace) {
  if (c.output.buffer || c.output.initial != Initial::Unwritten)
    return NotRun{R"(the built-in kernels take no output with "initial" or "buffer"; give a "kernel")"};
  if (output_count(c) > 1) return NotRun{R"(the built-in kernels have one "output"; give a "kernel")"};
  std::shared_ptr<Prepared> prepared;
  try {
    prepared = std::make_shared<Prepared>(c);
  } catch (const std::length_error&) {
    return NotRun{
        fmt::format("its tensors have more than the {} dims in all, of an extent above 1 and a stride other "
                    "than 0, that a kernel's parameters hold",
                    device::detail::kMaxDigits)};
  }
  choose_kernel(c, *prepared);
  prepared->shape = shape_of(prepared->lowered.plan);
  if (trace) {
    const double visits = most_visits(prepared->lowered.plan);
    if (visits > kMostTracedLeaves)
      return NotRun{
          fmt::format("its trace may hold {:.0f} leaves, and at most {} are recorded", visits, kMostTracedLeaves)};
    // With room to show what a kernel that visits too many did.
    prepared->trace_capacity = 2 * static_cast<std::uint32_t>(visits) + 16;
  }
  return BuiltInLaunch(std::move(prepared));
}

std::string_view BuiltInLaunch::entry() const { return kEntries.at(static_cast<std::size_t>(prepared_->kernel)); }
const LaunchShape& BuiltInLaunch::shape() const { return prepared_->shape; }
Index BuiltInLaunch::shared_bytes() const { return prepared_->schedule.staging.shared_bytes(); }
std::span<const BufferId> BuiltInLaunch::buffers() const { return prepared_->lowered.buffers; }

Index BuiltInLaunch::trace_bytes() const {
  return prepared_->trace_capacity == 0 ? 0 : kTraceHeaderBytes + prepared_->trace_capacity * record_bytes(*prepared_);
}

workload::CaseWorkload BuiltInLaunch::workload_of(const Case& c, int architecture) const {
  const Prepared& p = *prepared_;
  workload::CaseWorkload made = workload::workload_of(c, {});
  Buffer records{"trace", FilledBytes{{kUnwrittenByte}, trace_bytes()}, {}, BufferUse::Writable};
  if (trace_bytes() != 0) records.patches.push_back({0, Bytes(kTraceHeaderBytes)});
  const BufferId trace = made.workload.add({std::move(records), workload::Returned::Whole});
  const BufferId output = made.outputs.front();
  made.workload.launches.push_back(
      {.code = workload::BuiltInText{built_in_ptx(entry(), architecture)},
       .entry = std::string(entry()),
       .grid = p.shape.grid,
       .block = {p.shape.plane_width, p.shape.planes, 1},
       .shared_bytes = shared_bytes(),
       .arguments = {kernels::is_tuned(p.kernel)
                         ? argument_of(kernels::TunedParameters{p.sizes}, p, output, trace)
                         : argument_of(kernels::RunTimeParameters{p.lowered.plan, p.schedule}, p, output, trace)},
       .step_limit = kLeastSteps + kStepsACell * static_cast<std::uint64_t>(c.space.cells())});
  return made;
}

void BuiltInLaunch::complete(Observed& observed, std::span<const std::uint8_t> recorded) const {
  const std::uint32_t capacity = prepared_->trace_capacity;
  if (capacity == 0) return;
  if (std::ssize(recorded) < trace_bytes()) throw std::invalid_argument("the recorded trace is cut short");
  std::uint32_t count = 0;
  std::memcpy(&count, recorded.data(), sizeof(count));
  if (count > capacity) {
    observed.faults.push_back(
        {.kind = FaultKind::Trap,
         .detail = fmt::format("the kernel visited {} leaves, far more than the walk has", count)});
    count = capacity;
  }
  std::vector<Visit>& visits = observed.trace.emplace(Trace{.launch = shape()}).visits;
  visits.reserve(count);
  const auto size = static_cast<std::size_t>(record_bytes(*prepared_));
  for (std::size_t i = 0; i < count; ++i)
    visits.push_back(visit_in(recorded.subspan(kTraceHeaderBytes + i * size, size)));
  const auto by_worker = [](const Visit& a, const Visit& b) { return comes_before(a.worker, b.worker); };
  if (!std::is_sorted(visits.begin(), visits.end(), by_worker))
    std::stable_sort(visits.begin(), visits.end(), by_worker);
}

std::span<const std::string_view> built_in_entries() { return kEntries; }

}  // namespace tile_verify
