#include "ptx_backend/simulate.hpp"

#include "simulator/simulator.hpp"

#include <algorithm>
#include <deque>

namespace tile_verify::backends {
namespace {

using simulator::Kernel;
using simulator::Simulator;
using workload::Memory;
using workload::Returned;
using Decoded = std::vector<std::shared_ptr<const Kernel>>;

// The newest that any of the launches needs.
const simulator::Gpu& gpu_of(const workload::Workload& workload, const Decoded& kernels) {
  const simulator::Gpu* newest = &simulator::known_gpus().front();
  for (std::size_t i = 0; i < kernels.size(); ++i) {
    const simulator::Gpu& own = simulator::gpu_for(
        kernels[i]->module().source->target(), kernels[i]->static_shared_bytes() + workload.launches[i].shared_bytes);
    if (own.architecture > newest->architecture) newest = &own;
  }
  return *newest;
}

// `contents` must outlive the simulator.
simulator::Allocation allocation_of(const Buffer& contents, Returned returned, simulator::Address address) {
  simulator::Allocation allocation{.name = contents.name,
                                   .address = address,
                                   .size = static_cast<std::uint64_t>(contents.size()),
                                   .written = contents.use != BufferUse::Unwritten,
                                   .read_only = contents.use == BufferUse::ReadOnly};
  const auto stored = allocation.read_only && returned == Returned::Nothing ? contents.view() : std::nullopt;
  if (stored && !stored->empty()) {
    allocation.backing = const_cast<std::uint8_t*>(stored->data());
  } else if (allocation.written) {
    allocation.initial = &contents;
  }
  return allocation;
}

std::vector<Patch> pieces_of(const Simulator& simulator, const Memory& memory, simulator::Address address) {
  std::vector<simulator::Range> ranges{{address, static_cast<std::uint64_t>(memory.contents.size())}};
  if (memory.returned == Returned::Touched) ranges = simulator.touched(address);
  std::vector<Patch> pieces;
  for (const simulator::Range range : ranges) {
    Patch& piece = pieces.emplace_back(Patch{static_cast<Index>(range.address - address), Bytes(range.size)});
    simulator.peek(address, range.address - address, piece.bytes, kUnwrittenByte);
  }
  return pieces;
}

void add_loads(std::vector<LoadCount>& counts, BufferId buffer, const simulator::LoadsByWidth& by_width) {
  int bytes = 1;
  for (const std::uint64_t loads : by_width) {
    if (loads != 0) counts.push_back({buffer, bytes, static_cast<Index>(loads)});
    bytes *= 2;
  }
}

// A simulator with a workload's buffers in its memory.
class Loaded {
 public:
  Loaded(const workload::Workload& workload, Decoded kernels)
      : workload_(workload), kernels_(std::move(kernels)), gpu_(gpu_of(workload, kernels_)) {
    for (std::size_t i = 0; i < workload.buffers.size(); ++i) addresses_.push_back(simulator::spaced_address(i));
    for (std::size_t i = 0; i < addresses_.size(); ++i) {
      const Memory& memory = workload.buffers[i];
      const Buffer& contents =
          memory.pointers.empty() ? memory.contents : with_addresses_.emplace_back(contents_of(memory, addresses_));
      gpu_.allocate(allocation_of(contents, memory.returned, addresses_[i]));
    }
  }

  Simulator& gpu() { return gpu_; }

  // Whether they all ran to their end.
  bool run_launches(workload::Ran& ran, bool traces_addresses = false) {
    for (std::size_t i = 0; i < kernels_.size(); ++i) {
      const workload::Launch& launch = workload_.launches[i];
      simulator::Execution execution =
          gpu_.launch(*kernels_[i],
                      {.shape = shape_of(launch),
                       .parameters = parameters_of(launch, kernels_[i]->entry(), addresses_),
                       .cooperative = launch.cooperative,
                       .step_limit = launch.step_limit,
                       .traces_addresses = traces_addresses},
                      {.id = static_cast<simulator::CallId>(i)});
      ran.thread_instructions += execution.thread_instructions;
      if (!execution.printed.empty()) execution.notes.emplace_back("what the kernel printed is not shown");
      for (std::string& note : execution.notes) {
        if (std::ranges::find(ran.notes, note) == ran.notes.end()) ran.notes.push_back(std::move(note));
      }
      if (!execution.completed) return false;
    }
    return true;
  }

 private:
  const workload::Workload& workload_;
  Decoded kernels_;
  std::vector<simulator::Address> addresses_;
  std::deque<Buffer> with_addresses_;
  Simulator gpu_;
};

}  // namespace

struct Simulation::Kernels {
  // Launches of one module share its variables.
  Decoded of(std::span<const Entry> entries) {
    Decoded kernels;
    for (const Entry& entry : entries) {
      const auto slot =
          static_cast<std::uint32_t>(std::ranges::find(entries, entry.module, &Entry::module) - entries.begin());
      kernels.push_back(recent.get({entry.function, slot}, [&] {
        return std::make_shared<const Kernel>(simulator::LoadedModule{entry.module, slot}, entry.function->name);
      }));
    }
    return kernels;
  }

  // A kernel keeps its module, so no other function takes that address.
  ptx::Memo<std::pair<const ptx::Function*, std::uint32_t>, Kernel> recent{256};
};

Simulation::Simulation() : kernels_(std::make_unique<Kernels>()) {}
Simulation::~Simulation() = default;

workload::Result Simulation::run(const workload::Workload& workload, std::span<const Entry> entries) const try {
  Loaded loaded(workload, kernels_->of(entries));
  Simulator& simulator = loaded.gpu();
  workload::Ran ran;
  const bool completed = loaded.run_launches(ran);
  ran.returned.resize(workload.buffers.size());
  for (std::size_t i = 0; i < workload.buffers.size(); ++i) {
    const Memory& memory = workload.buffers[i];
    const simulator::Address address = simulator::spaced_address(i);
    add_loads(ran.loads, static_cast<BufferId>(i), simulator.loads(address));
    if (memory.returned == Returned::Nothing) continue;
    if (completed) simulator.require_defined(address);
    ran.returned[i] = pieces_of(simulator, memory, address);
  }
  for (simulator::Finding& finding : simulator.take_findings()) ran.faults.push_back(std::move(finding.fault));
  return ran;
} catch (const ptx::Unsupported& unsupported) {
  return NotRun{unsupported.what()};
}

std::vector<Provenance> Simulation::trace_values(const workload::Workload& workload, std::span<const Entry> entries,
                                                 std::span<const workload::Extent> extents) const {
  Loaded loaded(workload, kernels_->of(entries));
  loaded.gpu().start_tracing();
  workload::Ran ran;
  std::vector<Provenance> found;
  if (!loaded.run_launches(ran)) return found;
  for (const auto& [buffer, offset, bytes, bits] : extents) {
    const simulator::Address start = simulator::spaced_address(static_cast<std::size_t>(buffer));
    std::optional<Provenance> one =
        loaded.gpu().provenance_of({start + offset, static_cast<std::uint64_t>(bytes)}, bits);
    if (!one) return {};
    found.push_back(std::move(*one));
  }
  return found;
}

std::optional<Provenance> Simulation::trace_address(const workload::Workload& workload, std::span<const Entry> entries,
                                                    const Fault& fault) const {
  Loaded loaded(workload, kernels_->of(entries));
  workload::Ran ran;
  loaded.run_launches(ran, /*traces_addresses=*/true);
  for (simulator::Finding& finding : loaded.gpu().take_findings()) {
    if (finding.fault == fault) return std::move(finding.address);
  }
  return std::nullopt;
}

}  // namespace tile_verify::backends
