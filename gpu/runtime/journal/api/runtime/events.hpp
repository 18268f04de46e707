// What the runtime has to tell, as plain data, and the sum of it.
#pragma once

#include <tile_verify/result.hpp>

#include "provenance/provenance.hpp"

#include <map>
#include <set>

namespace tile_verify::runtime {

// A call that the program made.
struct HostCall {
  std::string name;                 // Its kernel's, or the CUDA function's.
  std::vector<std::string> frames;  // The callers, innermost first, such as "main (test.cu:12)".
  bool operator==(const HostCall&) const = default;
};

struct LaunchBegan {
  std::string kernel;
};

struct LaunchEnded {};

struct ProgramFault {
  Fault fault;
  HostCall call;
  std::optional<HostCall> rival;  // The other side of a race between streams.
  std::optional<HostCall> allocated_by;
  std::optional<HostCall> freed_by;
  std::optional<Provenance> address;  // Of its access.
  bool operator==(const ProgramFault&) const = default;
};

// Something that the program asked for and that could not be run, so that there is no verdict.
struct Gap {
  std::string reason;
  HostCall call;
  bool operator==(const Gap&) const = default;
};

// What qualifies a verdict.
struct Note {
  std::string text;
};

using Event = std::variant<LaunchBegan, LaunchEnded, ProgramFault, Gap, Note>;

// Faults of one kind, kernel and source line are one, with the sum of their counts. So are gaps of one reason.
struct Tally {
  std::map<std::string, Index> launches;  // By kernel.
  Index unfinished = 0;
  std::string last_kernel;
  std::vector<ProgramFault> faults;  // In the order found.
  std::vector<Gap> gaps;
  std::set<std::string> notes;

  void add(const Event& event);
  Index launch_count() const;
};

}  // namespace tile_verify::runtime
