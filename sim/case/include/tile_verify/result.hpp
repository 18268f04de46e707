// What running a case gives, as plain data, and the interface of whatever runs one.
#pragma once

#include <tile_verify/case.hpp>

#include <array>
#include <optional>
#include <span>
#include <stdexcept>
#include <string>
#include <string_view>
#include <variant>
#include <vector>

namespace tile_verify {

struct LaunchShape {
  std::array<Index, 3> grid{1, 1, 1};
  Index plane_width = 32;
  Index planes = 1;  // With the fillers.
  bool operator==(const LaunchShape&) const = default;
};

// `plane` and `unit` are 0 where no level deals to them; a group is named by its first plane.
struct Worker {
  std::array<std::uint32_t, 3> cube{};
  std::uint32_t plane = 0;
  std::uint32_t unit = 0;
  bool operator==(const Worker&) const = default;
};

// By cube z, y and x, then plane, then unit.
bool comes_before(const Worker& a, const Worker& b);

struct Visit {
  Worker worker;
  Coords leaf;  // Its origin.
  bool operator==(const Visit&) const = default;
};

struct Trace {
  LaunchShape launch;
  std::vector<Visit> visits;  // Of leaves that hold a cell: sorted by worker, and each worker's in its own order.
  bool operator==(const Trace&) const = default;
};

struct ThreadId {
  std::array<std::uint32_t, 3> block{};
  std::array<std::uint32_t, 3> thread{};
  bool operator==(const ThreadId&) const = default;
};

struct Access {
  std::string buffer;  // A case's buffer, "output", "shared", "local" or a module's variable; empty if none is near.
  Index offset = 0;    // In bytes from that buffer's start; may be negative.
  Index bytes = 0;
  Index buffer_size = 0;
  bool operator==(const Access&) const = default;
};

struct Fault {
  FaultKind kind = FaultKind::Trap;
  std::optional<Access> access;
  std::optional<ThreadId> thread;
  std::string source;  // Such as "gather.cu:41"; empty if unknown.
  std::string detail;  // What the fields above do not say, such as the other thread of a race.
  std::string kernel;  // Demangled, without return type and parameters; empty if unknown.
  Index count = 1;     // Of faults like it: the same kind, line and buffer.
  bool operator==(const Fault&) const = default;
};

struct LoadCount {
  BufferId buffer{};
  int bytes = 0;  // The width of each load.
  Index loads = 0;
  bool operator==(const LoadCount&) const = default;
};

struct Observed {
  Bytes output;
  std::optional<Trace> trace;
  std::vector<Fault> faults;       // The first few, in the order found.
  std::vector<LoadCount> loads;    // On the CPU backends, when asked for.
  std::vector<std::string> notes;  // What qualifies a verdict, such as an approximate instruction.
  // In place of `output`, where there are several or it is sparse. For each output, rising pieces that cover every byte
  // that changed.
  std::vector<std::vector<Patch>> pieces;
};

// A case that was not run is counted and reported, never passed.
struct NotRun {
  std::string reason;
};

using Outcome = std::variant<Observed, NotRun>;

struct RunOptions {
  bool trace = true;  // Ignored for someone's own kernel, which has none.
  bool count_loads = false;
  bool sparse_outputs = false;  // An output far larger than its cells comes back as `pieces`.
};

// Runs valid cases, from any number of threads at once. Throws BadInput for a kernel that the user must correct.
class Backend {
 public:
  virtual ~Backend() = default;
  virtual std::string_view name() const = 0;
  virtual Outcome run(const Case& c, const RunOptions& options) const = 0;
  // For a backend that gains from running many cases at once: how many, and an outcome for each.
  virtual std::size_t batch_size() const { return 1; }
  virtual std::vector<Outcome> run_batch(std::span<const Case> cases, const RunOptions& options) const;
};

// There is no such backend on this machine or in this build. The message is a plain sentence.
class BackendUnavailable : public std::runtime_error {
 public:
  using std::runtime_error::runtime_error;
};

}  // namespace tile_verify
