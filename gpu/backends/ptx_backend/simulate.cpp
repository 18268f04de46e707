#include "ptx_backend/simulate.hpp"

#include "simulator/decode/addresses.hpp"
#include "simulator/kernel.hpp"

#include <algorithm>
#include <deque>

namespace tile_verify::backends {

struct Simulation::Kernels {
  // A kernel keeps its module, so no other function takes that address.
  ptx::Memo<const ptx::Function*, ptx::Kernel> recent{256};
};

Simulation::Simulation() : kernels_(std::make_unique<Kernels>()) {}
Simulation::~Simulation() = default;

workload::Result Simulation::run(const workload::Workload& workload, std::span<const Entry> entries) const try {
  std::vector<std::uint64_t> addresses;
  for (std::size_t i = 0; i < workload.buffers.size(); ++i) addresses.push_back(ptx::buffer_address(i));
  workload::Ran ran;
  ran.returned.resize(addresses.size());
  std::deque<Buffer> inputs;
  ptx::Launch bound;
  for (std::size_t i = 0; i < addresses.size(); ++i) {
    const Buffer& contents = inputs.emplace_back(contents_of(workload.buffers[i], addresses));
    if (contents.use != BufferUse::ReadOnly) {
      if (contents.size() > Index{1} << 30) return NotRun{"the executor holds no writable buffer above 1 GiB"};
      Patch& whole = ran.returned[i].emplace_back(Patch{0, contents.read_all()});
      bound.regions.push_back(ptx::Region::output(contents.name, addresses[i], whole.bytes));
    } else if (workload.buffers[i].returned == workload::Returned::Touched) {
      bound.regions.push_back(
          {contents.name, addresses[i], static_cast<std::uint64_t>(contents.size()), {}, {}, &contents});
    } else {
      bound.regions.push_back(ptx::Region::input(addresses[i], contents));
    }
  }
  std::map<std::uint64_t, std::uint64_t> reads;
  bound.on_sparse_read = [&](std::uint64_t address, std::uint64_t bytes) { reads[address] = bytes; };
  for (std::size_t i = 0; i < entries.size(); ++i) {
    const auto& [module, function] = entries[i];
    const auto kernel = kernels_->recent.get(function, [&entry = entries[i]] {
      return std::make_shared<const ptx::Kernel>(entry.module, entry.function->name);
    });
    bound.shape = shape_of(workload.launches[i]);
    bound.parameters = parameters_of(workload.launches[i], *function, addresses);
    bound.step_limit = workload.launches[i].step_limit;
    ptx::Execution execution = ptx::run(kernel->program, bound);
    std::ranges::move(execution.faults, std::back_inserter(ran.faults));
    std::ranges::move(execution.notes, std::back_inserter(ran.notes));
    ran.thread_instructions += execution.thread_instructions;
    for (std::size_t buffer = 0; buffer < addresses.size(); ++buffer) {
      for (std::size_t width = 0; width < execution.loads[buffer].size(); ++width) {
        if (const std::uint64_t loads = execution.loads[buffer][width])
          ran.loads.push_back({static_cast<BufferId>(buffer), 1 << width, static_cast<Index>(loads)});
      }
    }
  }
  for (const auto& [address, bytes] : reads) {
    const auto i = static_cast<std::size_t>(std::ranges::upper_bound(addresses, address) - addresses.begin() - 1);
    if (workload.buffers[i].returned != workload::Returned::Touched) continue;
    Patch& piece = ran.returned[i].emplace_back(Patch{static_cast<Index>(address - addresses[i]), Bytes(bytes)});
    inputs[i].read(piece.offset, piece.bytes);
  }
  return ran;
} catch (const ptx::Unsupported& unsupported) {
  return NotRun{unsupported.what()};
}

}  // namespace tile_verify::backends
