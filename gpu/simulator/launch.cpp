#include "simulator/launch.hpp"

#include "machine/block.hpp"

#include <fmt/format.h>
#include <tile_verify/refusal.hpp>

#include <algorithm>

namespace tile_verify::ptx {
namespace {

constexpr std::size_t kMostNamedInANote = 4;

std::string_view consequence_of(Remark::Kind kind) {
  switch (kind) {
    case Remark::Kind::Approximate: return "approximate instructions ran, and a GPU's low bits may differ";
    case Remark::Kind::Fusable: return "ptxas may fuse a multiply and an add, and a GPU may round them differently";
    case Remark::Kind::UnorderedSum: return "atomic float sums ran in one order, and a GPU may take another";
    case Remark::Kind::Printf: return "what the kernel printed is not shown";
    default: return "the kernel read something that differs on a GPU";
  }
}

// One note for each kind of remark that was reached.
std::vector<std::string> notes_of(const Machine& machine) {
  const Program& program = machine.program;
  std::map<Remark::Kind, std::vector<std::string>> places;
  for (std::size_t i = 0; i < program.remarks.size(); ++i) {
    if (!machine.remarked[i]) continue;
    const Remark& remark = program.remarks[i];
    std::string place = program.describe(remark.site);
    if (remark.kind == Remark::Kind::Fusable) place = program.describe(remark.product_site) + " into " + place;
    std::vector<std::string>& known = places[remark.kind];
    if (std::ranges::find(known, place) == known.end()) known.push_back(std::move(place));
  }
  std::vector<std::string> notes;
  for (const auto& [kind, list] : places) {
    std::string& note = notes.emplace_back(consequence_of(kind));
    for (std::size_t i = 0; i < std::min(list.size(), kMostNamedInANote); ++i) note += (i == 0 ? ": " : ", ") + list[i];
    if (list.size() > kMostNamedInANote) note += fmt::format(" and {} more", list.size() - kMostNamedInANote);
  }
  return notes;
}

void check_launch(const Program& program, const Launch& launch) {
  check_shape(*program.entry, launch.shape);
  if (launch.parameters.size() != program.parameter_bytes) {
    throw BadInput(fmt::format("{} takes {} bytes of parameters, but is given {}", plain_name(program.entry->name),
                               program.parameter_bytes, launch.parameters.size()));
  }
}

void run_grid(Machine& machine) {
  const Dim3& grid = machine.launch.shape.grid;
  Dim3& at = machine.block;
  Block block(machine);
  for (at[2] = 0; at[2] < grid[2]; ++at[2]) {
    for (at[1] = 0; at[1] < grid[1]; ++at[1]) {
      for (at[0] = 0; at[0] < grid[0]; ++at[0]) block.run();
    }
  }
}

}  // namespace

Machine::Machine(const Program& decoded, const Launch& launched)
    : program(decoded),
      launch(launched),
      findings(program, launch.shape, clock),
      global(program, launch, clock, findings),
      shared(program, launch.shape.shared_bytes, clock, findings),
      site_counts(launch.count_opcodes ? program.sites.size() : 0),
      remarked(program.remarks.size()) {
  const Dim3& size = launch.shape.block;
  threads.reserve(volume_of(size));
  for (std::uint32_t z = 0; z < size[2]; ++z) {
    for (std::uint32_t y = 0; y < size[1]; ++y) {
      for (std::uint32_t x = 0; x < size[0]; ++x) threads.push_back({x, y, z});
    }
  }
}

Execution run(const Program& program, const Launch& launch) {
  check_launch(program, launch);
  Machine machine(program, launch);
  bool ended_early = false;
  try {
    run_grid(machine);
  } catch (const LaunchEnded&) {
    ended_early = true;
    machine.findings.end_block();
  }
  Execution execution{machine.findings.faults(), notes_of(machine), machine.thread_instructions,
                      machine.warp_instructions};
  if (ended_early) execution.notes.emplace_back("the launch stopped at a fault, so its output is incomplete");
  for (std::size_t i = 0; i < launch.regions.size(); ++i) execution.loads.push_back(machine.global.loads(i));
  for (std::size_t site = 0; site < machine.site_counts.size(); ++site) {
    if (const std::uint64_t count = machine.site_counts[site])
      execution.opcodes[std::string(program.sites[site].opcode)] += count;
  }
  return execution;
}

}  // namespace tile_verify::ptx
