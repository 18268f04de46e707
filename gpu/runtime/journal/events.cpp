#include "runtime/events.hpp"

#include <algorithm>

namespace tile_verify::runtime {
namespace {

// A copy has no source line of its own, so its caller stands for one.
bool is_same_fault(const ProgramFault& a, const ProgramFault& b) {
  return a.fault.kind == b.fault.kind && a.fault.kernel == b.fault.kernel && a.fault.source == b.fault.source &&
         (!a.fault.source.empty() || a.call == b.call);
}

void add_to(Tally& tally, const LaunchBegan& launch) {
  ++tally.launches[launch.kernel];
  ++tally.unfinished;
  tally.last_kernel = launch.kernel;
}

void add_to(Tally& tally, const LaunchEnded& /*end*/) { --tally.unfinished; }

void add_to(Tally& tally, const ProgramFault& found) {
  const auto known = std::ranges::find_if(tally.faults, [&](const auto& other) { return is_same_fault(found, other); });
  if (known == tally.faults.end()) {
    tally.faults.push_back(found);
  } else {
    known->fault.count += found.fault.count;
  }
}

void add_to(Tally& tally, const Gap& gap) {
  if (std::ranges::find(tally.gaps, gap.reason, &Gap::reason) == tally.gaps.end()) tally.gaps.push_back(gap);
}

void add_to(Tally& tally, const Note& note) { tally.notes.insert(note.text); }

}  // namespace

void Tally::add(const Event& event) {
  std::visit([this](const auto& each) { add_to(*this, each); }, event);
}

Index Tally::launch_count() const {
  Index count = 0;
  for (const auto& [kernel, times] : launches) count += times;
  return count;
}

}  // namespace tile_verify::runtime
