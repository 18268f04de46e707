#include "runtime/recorder.hpp"

#include <cstdio>
#include <cstdlib>
#include <utility>

#include "host_frames.hpp"
#include "runtime/journal.hpp"

namespace tile_verify::runtime {

simulator::CallId Recorder::identify(std::string name) {
  const auto [site, is_new] = ids_.try_emplace({std::move(name), keeps_frames ? host_stack() : std::vector<void*>{}},
                                               static_cast<simulator::CallId>(sites_.size()));
  if (is_new) sites_.push_back(&site->first);
  return site->second;
}

const HostCall& Recorder::host_call(simulator::CallId id) {
  const auto [described, is_new] = described_.try_emplace(id);
  const auto& [name, stack] = *sites_.at(static_cast<std::size_t>(id));
  if (is_new) described->second = {name, frames_of(stack, name)};
  return described->second;
}

void Recorder::record(const Event& event) {
  const bool is_known_note = std::holds_alternative<Note>(event) && tally_.notes.contains(std::get<Note>(event).text);
  tally_.add(event);
  if (journal_.empty() || is_known_note || append_to_journal(journal_, event)) return;
  // To go on would let a fault pass unseen.
  std::perror(("tile-verify: the program is stopped, as its report cannot be written to " + journal_.string()).c_str());
  std::abort();
}

void Recorder::record(const simulator::Finding& finding) {
  if (finding.fault.kind == FaultKind::UninitializedRead && !tally_.gaps.empty()) {
    return record(
        Note{"uninitialized reads after a call that was not run are left out, since they may follow from it"});
  }
  const auto describe = [&](std::optional<simulator::CallId> id) {
    return id ? std::optional(host_call(*id)) : std::nullopt;
  };
  ProgramFault found{finding.fault,
                     host_call(finding.call),
                     describe(finding.rival),
                     describe(finding.allocated_by),
                     describe(finding.freed_by),
                     finding.address};
  found.fault.kernel = found.call.name;
  record(Event(std::move(found)));
}

void Recorder::record_gap(std::string reason, simulator::CallId call) {
  record(Gap{std::move(reason), host_call(call)});
}

Tally Recorder::take() { return std::exchange(tally_, {}); }

}  // namespace tile_verify::runtime
