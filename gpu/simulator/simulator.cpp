#include "simulator/simulator.hpp"

#include "decode/addresses.hpp"
#include "decode/variables.hpp"
#include "launch.hpp"
#include "trace/tracer.hpp"

#include <fmt/format.h>
#include <tile_verify/refusal.hpp>

#include <algorithm>
#include <set>

namespace tile_verify::simulator {
namespace {

constexpr std::uint64_t kMostBlocks = std::uint64_t{1} << 31;
constexpr std::uint64_t kMostInACluster = 16;
constexpr std::uint64_t kGridWorkspaceBytes = 8;

void check_launch(const Gpu& gpu, const Kernel& kernel, const Launch& launch) {
  const ptx::Shape& shape = launch.shape;
  ptx::check_shape(kernel.entry(), shape);
  const auto refuse = [&](const std::string& cause) { throw BadInput(ptx::plain_name(kernel.entry().name) + cause); };
  if (launch.parameters.size() != kernel.program().parameter_bytes) {
    refuse(fmt::format(" takes {} bytes of parameters, but is given {}", kernel.program().parameter_bytes,
                       launch.parameters.size()));
  }
  const std::uint32_t shared_bytes = kernel.static_shared_bytes() + shape.shared_bytes;
  if (shared_bytes > gpu.most_shared_bytes()) {
    refuse(fmt::format(": its blocks need {} bytes of shared memory, and the GPU gives one {}", shared_bytes,
                       gpu.most_shared_bytes()));
  }
  const std::uint64_t blocks = ptx::volume_of(shape.grid);
  const auto threads = static_cast<std::uint32_t>(ptx::volume_of(shape.block));
  if (const auto room = gpu.multiprocessors * gpu.resident_blocks(threads, shared_bytes);
      launch.cooperative && blocks > room) {
    refuse(fmt::format(": a cooperative launch has {} blocks, and the GPU holds only {} at once", blocks, room));
  }
  if (blocks > kMostBlocks)
    throw ptx::Unsupported(fmt::format("a grid of over {} blocks is not implemented", kMostBlocks));
  if (kernel.entry().blocks_are_clusters) throw ptx::Unsupported("the directive .blocksareclusters is not implemented");
  const ptx::Dim3 cluster = kernel.entry().required_cluster.value_or(launch.cluster);
  if (cluster != launch.cluster && ptx::volume_of(launch.cluster) != 1) refuse(": the kernel requires another cluster");
  const std::uint64_t most_in_a_cluster = gpu.architecture >= 90 ? kMostInACluster : 1;
  if (std::ranges::min(cluster) == 0 || std::ranges::max(cluster) > most_in_a_cluster ||
      ptx::volume_of(cluster) > most_in_a_cluster) {
    refuse(fmt::format(": the GPU runs no cluster of [{}, {}, {}] blocks", cluster[0], cluster[1], cluster[2]));
  }
  if (!std::ranges::equal(shape.grid, cluster,
                          [](std::uint32_t whole, std::uint32_t part) { return whole % part == 0; })) {
    refuse(": its grid is no whole number of clusters");
  }
}

// It keeps its bytes from launch to launch.
void define(AddressSpace& memory, const ptx::Variable& variable) {
  const Area* known = memory.starting_at(variable.address);
  if (known && known->name == variable.name && known->size == variable.size) return;
  Area& area = memory.add({.name = variable.name,
                           .address = variable.address,
                           .size = variable.size,
                           .written = true,
                           .read_only = variable.is_const});
  for_page_parts({variable.address, std::min(variable.initial.size(), variable.size)},
                 [&](Address at, std::uint64_t size) {
                   std::copy_n(&variable.initial[at - variable.address], size, area.page_at(at).at(at % kPageBytes));
                 });
}

}  // namespace

Kernel::Kernel(LoadedModule module, std::string_view entry)
    : module_(std::move(module)),
      program_(std::make_shared<const ptx::Program>(
          ptx::decode(*module_.source, module_.slot, ptx::find_entry(*module_.source, entry)))) {}

const ptx::Function& Kernel::entry() const { return *program_->entry; }
std::uint32_t Kernel::static_shared_bytes() const { return static_cast<std::uint32_t>(program_->shared_bytes); }
std::uint32_t Kernel::local_bytes() const { return static_cast<std::uint32_t>(program_->local_bytes); }

struct Simulator::State : Device {
  std::optional<ptx::Tracer> tracer;
  std::set<std::tuple<FaultKind, std::string, std::string>> traced_faults;  // By kernel and line.

  void forget_origins(Range range) {
    if (tracer) tracer->forget(range);
  }

  void trace_addresses(const Kernel& kernel, const Launch& launch, std::span<Finding> found) {
    for (Finding& finding : found) {
      const Fault& fault = finding.fault;
      if (!is_traceable(fault)) continue;
      if (!traced_faults.emplace(fault.kind, fault.kernel, fault.source).second) continue;
      finding.address = ptx::trace_address(*this, kernel, launch, fault);
    }
  }

  Area& area(Address address) {
    Area* found = memory.starting_at(address);
    if (!found) throw std::invalid_argument(fmt::format("no allocation starts at {:#x}", address));
    return *found;
  }
};

Simulator::Simulator(const Gpu& gpu) : state_(std::make_unique<State>()) { state_->gpu = gpu; }
Simulator::~Simulator() = default;

void Simulator::allocate(const Allocation& allocation) {
  state_->forget_origins({allocation.address, allocation.size});
  state_->memory.add(allocation);
}

void Simulator::free(Address address, Call call) { Transfer(*state_, call, "a free").free(state_->area(address)); }

const Allocation* Simulator::allocation_at(Address address) const {
  const Area* area = state_->memory.nearest(address);
  return area && area->holds(address, 1) ? area : nullptr;
}

std::optional<Range> Simulator::variable(const LoadedModule& module, std::string_view name) {
  const ptx::Declaration* declared = module.source->variable(name);
  if (!declared || (declared->space != ptx::StateSpace::Global && declared->space != ptx::StateSpace::Const)) return {};
  ptx::StaticVariables variables(*module.source, module.slot);
  const Range range{variables.place(*declared).address, declared->size};
  for (const ptx::Variable& each : variables.finish()) define(state_->memory, each);
  return range;
}

void Simulator::unload(const LoadedModule& module) {
  state_->memory.erase({ptx::module_address(module.slot), ptx::kModuleBytes});
}

bool Simulator::upload(Address to, std::span<const std::uint8_t> bytes, Call call) {
  state_->forget_origins({to, bytes.size()});
  return Transfer(*state_, call, "a copy to the device").upload(to, bytes);
}

bool Simulator::download(std::span<std::uint8_t> into, Address from, Call call, Purpose purpose) {
  const char* what = purpose == Purpose::Copy ? "a copy from the device" : "a library's operation";
  return Transfer(*state_, call, what).download(into, from, purpose);
}

bool Simulator::copy(Address to, Address from, std::uint64_t size, Call call) {
  state_->forget_origins({to, size});
  return Transfer(*state_, call, "a copy within the device").copy(to, from, size);
}

bool Simulator::fill(Range range, std::span<const std::uint8_t> pattern, Call call) {
  state_->forget_origins(range);
  return Transfer(*state_, call, "a memset").fill(range, pattern);
}

bool Simulator::visit(std::span<const Range> ranges, Visit how, std::string what, Call call) {
  for (const Range range : how == Visit::Write ? ranges : std::span<const Range>()) state_->forget_origins(range);
  return Transfer(*state_, call, std::move(what)).visit(ranges, how == Visit::Write ? Touch::Write : Touch::Read);
}

Execution Simulator::launch(const Kernel& kernel, const Launch& launch, Call call) {
  check_launch(state_->gpu, kernel, launch);
  AddressSpace& memory = state_->memory;
  for (const ptx::Variable& variable : kernel.program().variables) define(memory, variable);
  memory.add({.name = "parameters",
              .address = ptx::window_of(ptx::StateSpace::Param),
              .size = launch.parameters.size(),
              .backing = const_cast<std::uint8_t*>(launch.parameters.data()),
              .read_only = true});
  if (launch.cooperative) {
    memory.add(
        {.name = "the grid's barrier", .address = ptx::kGridWorkspace, .size = kGridWorkspaceBytes, .written = true});
  }
  state_->streams.begin(call, "the kernel " + ptx::plain_name(kernel.entry().name));
  // The parameters are the caller's, so they go however the launch ends.
  const auto forget = [](AddressSpace* space) { space->erase({ptx::kFirstWindow, ~ptx::kFirstWindow}); };
  const std::unique_ptr<AddressSpace, decltype(forget)> forgetter(&memory, forget);
  if (state_->tracer) ptx::trace_launch(*state_, kernel, launch, *state_->tracer);
  const std::size_t known = state_->findings.size();
  Execution execution = ptx::run_launch(*state_, kernel.program(), launch);
  if (launch.traces_addresses) state_->trace_addresses(kernel, launch, std::span(state_->findings).subspan(known));
  return execution;
}

void Simulator::start_tracing() { state_->tracer.emplace(); }
void Simulator::stop_tracing() { state_->tracer.reset(); }
bool Simulator::is_tracing() const { return state_->tracer.has_value(); }

std::optional<Provenance> Simulator::provenance_of(Range range, std::uint8_t bits) {
  if (state_->tracer.value().has_given_up()) return std::nullopt;
  return state_->tracer->of_memory(range.address, static_cast<int>(range.size), bits, state_->memory);
}

Marker Simulator::mark(StreamId stream) const { return state_->streams.mark(stream); }
void Simulator::wait(StreamId stream, const Marker& marker) { state_->streams.wait(stream, marker); }
void Simulator::host_wait(const Marker& marker) { state_->streams.host_wait(marker); }
void Simulator::host_wait_for_all() { state_->streams.host_wait_for_all(); }

void Simulator::peek(Address address, std::uint64_t offset, std::span<std::uint8_t> into,
                     std::uint8_t unwritten_as) const {
  state_->area(address).read(address + offset, into, unwritten_as);
}

std::vector<Range> Simulator::touched(Address address) const {
  const Area& area = state_->area(address);
  if (area.flat) return {{area.address, area.size}};
  std::vector<Range> pages;
  for (const auto& [start, page] : area.pages()) pages.push_back({start + page.begin, page.end - page.begin});
  std::ranges::sort(pages, {}, &Range::address);
  std::vector<Range> runs;
  for (const Range page : pages) {
    if (runs.empty() || runs.back().address + runs.back().size != page.address) runs.push_back({page.address});
    runs.back().size += page.size;
  }
  return runs;
}

LoadsByWidth Simulator::loads(Address address) const { return state_->area(address).loads; }

void Simulator::require_defined(Address address) {
  std::multimap<Address, const Finding*> left;
  for (const auto& [start, page] : state_->area(address).pages()) {
    for (const Leftover& each : page.leftovers) {
      if (each.bytes.meets(page.unwritten)) left.emplace(start, &each.finding);
    }
  }
  std::set<std::string_view> sources;
  for (const auto& [start, finding] : left) {
    if (sources.insert(finding->fault.source).second) state_->findings.push_back(*finding);
  }
}

std::vector<Finding> Simulator::take_findings() {
  // Discarded reads are often allowed, so they never come before a fault that counts.
  std::ranges::stable_partition(state_->findings,
                                [](const Finding& each) { return each.fault.kind != FaultKind::DiscardedRead; });
  return std::exchange(state_->findings, {});
}

}  // namespace tile_verify::simulator
