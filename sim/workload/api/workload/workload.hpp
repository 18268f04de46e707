// What a GPU, real or simulated, is asked to do: launches in order, over named buffers. Plain data.
#pragma once

#include <tile_verify/result.hpp>

#include <memory>

#include "provenance/provenance.hpp"

namespace tile_verify::workload {

// A place in some bytes that holds an address, once the buffers have theirs.
struct Pointer {
  Index at = 0;
  BufferId buffer{};  // Among the workload's.
  Index offset = 0;
  bool operator==(const Pointer&) const = default;
};

// What a run gives back of a buffer.
enum class Returned : std::uint8_t { Nothing, Whole, Touched };

// An input is read-only. An output is returned, and unwritten unless it is also an input. Scratch is not returned.
struct Memory {
  Buffer contents;  // Before the first launch.
  Returned returned = Returned::Nothing;
  std::vector<Pointer> pointers;
};

enum class ValueKind : std::uint8_t { Integer, Float, Pointer, Struct };

// One argument of a launch.
struct Value {
  ValueKind kind = ValueKind::Integer;
  Bytes bytes;
  std::vector<Pointer> pointers;
};

struct KernelFile {
  KernelLanguage language = KernelLanguage::Cuda;
  std::string path;  // These are as in UserKernel.
  std::vector<std::string> flags;
  std::vector<std::string> include_folders;
  std::string arch;
};

// PTX that lasts as long as the program.
struct BuiltInText {
  std::string_view ptx;
};

struct Launch {
  std::variant<KernelFile, BuiltInText> code;
  std::string entry;  // Mangled, or demangled without return type and parameters.
  CallConvention convention = CallConvention::Cuda;
  std::array<Index, 3> grid{1, 1, 1};
  std::array<Index, 3> block{1, 1, 1};
  Index shared_bytes = 0;  // Dynamic shared memory.
  bool cooperative = false;
  std::vector<Value> arguments;
  std::uint64_t step_limit = 1 << 24;  // Instructions that the warps of one block may execute on the CPU.
};

struct Workload {
  std::vector<Memory> buffers;
  std::vector<Launch> launches;

  BufferId add(Memory added) {
    buffers.push_back(std::move(added));
    return static_cast<BufferId>(buffers.size() - 1);
  }
};

struct Ran {
  // For each buffer, rising and apart. Whole: one piece. Touched: all that changed, and on the CPU all that was read.
  // A byte that nothing wrote is as in the buffer's `contents`. A launch that ruins a GPU's context gives no piece at
  // all.
  std::vector<std::vector<Patch>> returned;
  std::vector<Fault> faults;
  std::vector<std::string> notes;
  std::vector<LoadCount> loads;           // On the CPU.
  std::uint64_t thread_instructions = 0;  // Likewise.
};

using Result = std::variant<Ran, NotRun>;

struct CaseWorkload {
  Workload workload;              // The case's buffers keep their ids.
  std::vector<BufferId> outputs;  // Where each of the case's outputs lies.
};

struct Extent {
  BufferId buffer{};
  Index offset = 0;
  Index bytes = 0;
  std::uint8_t bits = 0xFF;  // Of each byte.
};

// Runs workloads from any number of threads at once. Throws BadInput for a kernel that the user must correct.
class Runner {
 public:
  virtual ~Runner() = default;
  virtual std::vector<Result> run_workloads(std::span<const Workload> workloads) const = 0;
  // With the case's own kernel or a built-in one. It has no launch if the case cannot be run.
  virtual CaseWorkload workload_of(const Case& c) const = 0;

  // A simulator can run a workload again, and say where things came from.
  virtual bool can_trace() const { return false; }
  // One for each extent, or none at all where there is too much to record.
  virtual std::vector<Provenance> trace_values(const Workload&, std::span<const Extent>) const { return {}; }
  virtual std::optional<Provenance> trace_address(const Workload&, const Fault&) const { return {}; }
};

// Null for a backend that runs only cases.
inline const Runner* runner_of(const Backend& backend) { return dynamic_cast<const Runner*>(&backend); }

// With their pointers filled in, given an address for each buffer.
Bytes bytes_of(const Value& value, std::span<const std::uint64_t> addresses);
Buffer contents_of(const Memory& memory, std::span<const std::uint64_t> addresses);

// For each buffer, whether it is returned or something points to it. A GPU needs no others.
std::vector<bool> buffers_in_use(const Workload& workload);

}  // namespace tile_verify::workload
