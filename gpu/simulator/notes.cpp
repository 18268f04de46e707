#include "notes.hpp"

#include <fmt/format.h>

#include <algorithm>

namespace tile_verify::ptx {
namespace {

constexpr std::size_t kMostNamedInANote = 4;

std::string_view consequence_of(Remark::Kind kind) {
  switch (kind) {
    case Remark::Kind::Approximate: return "approximate instructions ran, and a GPU's low bits may differ";
    case Remark::Kind::Fusable: return "ptxas may fuse a multiply and an add, and a GPU may round them differently";
    case Remark::Kind::UnorderedSum: return "atomic float sums ran in one order, and a GPU may take another";
    default: return "the kernel read something that differs on a GPU";
  }
}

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

}  // namespace

simulator::Execution execution_of(Machine& machine, bool completed) {
  simulator::Execution execution{notes_of(machine), std::move(machine.printed), completed, machine.thread_instructions,
                                 machine.warp_instructions};
  if (!completed) execution.notes.emplace_back("the launch stopped at a fault, so its output is incomplete");
  for (std::size_t site = 0; site < machine.site_counts.size(); ++site) {
    if (const std::uint64_t count = machine.site_counts[site])
      execution.opcodes[std::string(machine.program.sites[site].opcode)] += count;
  }
  return execution;
}

}  // namespace tile_verify::ptx
