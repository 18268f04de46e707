// Remembers where the program's calls came from, and turns what happens into events.
#pragma once

#include <filesystem>

#include "runtime/events.hpp"
#include "simulator/simulator.hpp"

namespace tile_verify::runtime {

class Recorder {
 public:
  explicit Recorder(std::filesystem::path journal) : journal_(std::move(journal)) {}

  // The same name from the same call stack has the same number.
  simulator::CallId identify(std::string name);

  void record(const Event& event);
  void record(const simulator::Finding& finding);
  void record_gap(std::string reason, simulator::CallId call);

  // All since the last time, for a caller in this process. A journal loses nothing by it.
  Tally take();
  bool has_trouble() const { return !tally_.faults.empty() || !tally_.gaps.empty(); }

  bool keeps_frames = true;  // An interpreter has no use for them, and naming them reads every library's symbols.

 private:
  using Site = std::pair<std::string, std::vector<void*>>;

  const HostCall& host_call(simulator::CallId id);

  std::filesystem::path journal_;
  Tally tally_;
  std::map<Site, simulator::CallId> ids_;
  std::vector<const Site*> sites_;  // By id.
  std::map<simulator::CallId, HostCall> described_;
};

}  // namespace tile_verify::runtime
