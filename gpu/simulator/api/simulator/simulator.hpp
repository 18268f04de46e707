// One GPU's state on the CPU: its memory, which bits of that are written, its streams, and who touched what.
// It knows nothing of cases. Work runs when it is issued; streams decide only what races.
#pragma once

#include "provenance/provenance.hpp"
#include "ptx/entry.hpp"
#include "simulator/gpu.hpp"

#include <tile_verify/result.hpp>

#include <atomic>
#include <memory>

namespace tile_verify::ptx {
struct Program;
}

namespace tile_verify::simulator {

using Address = std::uint64_t;

// Allocations end below this. Modules' variables lie above it, in no memory of the host's.
inline constexpr Address kAllocationsEnd = Address{1} << 60;

// For buffers of up to 1 TiB. They are 256-byte aligned and no more, and no power of two leads from one into another.
constexpr Address spaced_address(std::size_t index) { return (index + 1) * 0x4B3D'0000'0200 + 0x100; }

// Kernels of one simulator that have the same slot share their module's variables.
struct LoadedModule {
  std::shared_ptr<const ptx::Module> source;
  std::uint32_t slot = 0;  // Below 2^20.
};

// Decoded once, for any number of simulators and threads.
class Kernel {
 public:
  // Throws BadInput, or ptx::Unsupported with all that is missing.
  Kernel(LoadedModule module, std::string_view entry);

  const LoadedModule& module() const { return module_; }
  const ptx::Function& entry() const;
  std::uint32_t static_shared_bytes() const;
  std::uint32_t local_bytes() const;
  const ptx::Program& program() const { return *program_; }

 private:
  LoadedModule module_;
  std::shared_ptr<const ptx::Program> program_;
};

enum class StreamId : std::uint32_t {};  // Any small numbers. No stream is special.
enum class CallId : std::uint32_t {};    // The caller's own number for a call, such as that of its backtrace.

struct Call {
  StreamId stream{};
  CallId id{};
};

// All the work that a stream had been given at some moment, and all that this work waited for.
struct Marker {
  std::vector<std::uint64_t> done;  // For each stream, how many of its calls.
};

struct Allocation {
  std::string name;  // What a fault calls it.
  Address address = 0;
  std::uint64_t size = 0;
  // Where the bytes are kept. Without it the simulator keeps them, and a page costs nothing until it is touched.
  std::uint8_t* backing = nullptr;
  const Buffer* initial = nullptr;  // Without `backing`: what a page holds at first, in place of zeros.
  bool written = false;             // Otherwise every bit starts unwritten.
  bool read_only = false;           // For kernels. It implies `written`.
  CallId made_by{};
};

struct Range {
  Address address = 0;
  std::uint64_t size = 0;
};

struct Launch {
  ptx::Shape shape;
  ptx::Dim3 cluster{1, 1, 1};  // In blocks. The kernel's own .reqnctapercluster comes first.
  Bytes parameters;
  bool cooperative = false;
  // Instructions that the warps of one block may execute. Without it, only a loop that provably never ends is a fault.
  std::optional<std::uint64_t> step_limit;
  int host_threads = 1;  // At most. No result depends on it.
  bool count_opcodes = false;
  bool traces_addresses = false;                 // The first faulty access of each line says how its address was made.
  const std::atomic<bool>* interrupt = nullptr;  // Once it is true, the launch throws Interrupted.
};

struct Interrupted {};

struct Execution {
  std::vector<std::string> notes;         // What qualifies the result, such as an approximate instruction.
  std::string printed;                    // By printf.
  bool completed = true;                  // Otherwise a fault, such as a trap, ended it.
  std::uint64_t thread_instructions = 0;  // With those that a guard turned off.
  std::uint64_t warp_instructions = 0;
  std::map<std::string, std::uint64_t> opcodes;  // Thread-instructions by opcode, where asked for.
  int host_threads = 1;                          // Those that the run which stands was made on.
};

// One for each call, kind, line of source and allocation.
struct Finding {
  Fault fault;
  CallId call{};
  std::optional<CallId> rival;  // The other call of a race between streams.
  std::optional<CallId> allocated_by;
  std::optional<CallId> freed_by;
  std::optional<Provenance> address;
};

using LoadsByWidth = std::array<std::uint64_t, 6>;  // Of 1, 2, 4, 8, 16 and 32 bytes.

// What a download is for. Arithmetic on unwritten bits is a fault, and a copy of them is not.
enum class Purpose : std::uint8_t { Copy, Compute };

enum class Visit : std::uint8_t { Read, Write };

// For one thread at a time.
class Simulator {
 public:
  explicit Simulator(const Gpu& gpu);
  Simulator(const Simulator&) = delete;
  Simulator& operator=(const Simulator&) = delete;
  ~Simulator();

  // It replaces any freed allocation that it overlaps, and must overlap no live one.
  void allocate(const Allocation& allocation);
  // It races with any access that its stream has not waited for. Later accesses are stray, and say that it was freed.
  void free(Address address, Call call);
  const Allocation* allocation_at(Address address) const;  // The live one that holds this byte, or null.
  std::optional<Range> variable(const LoadedModule& module, std::string_view name);  // A global or constant one.
  void unload(const LoadedModule& module);                                           // Its slot is then free.

  // These are checked as a kernel's accesses are. Each returns false, with a finding, unless it lies in live memory.
  bool upload(Address to, std::span<const std::uint8_t> bytes, Call call);
  // Unwritten bits arrive set, so that a program's own check sees NaN. `into` may be the allocation's own backing.
  bool download(std::span<std::uint8_t> into, Address from, Call call, Purpose purpose = Purpose::Copy);
  bool copy(Address to, Address from, std::uint64_t size, Call call);  // Unwritten bits stay so.
  bool fill(Range range, std::span<const std::uint8_t> pattern, Call call);
  // For work that the host does in one allocation's backing: before it reads these ranges, which then shows it
  // unwritten bits as set, and after it has written them. A read of over 256 MiB sees only the pages touched before.
  bool visit(std::span<const Range> ranges, Visit how, std::string what, Call call);

  // Throws BadInput for a launch that a driver would refuse, and ptx::Unsupported for one that gets no verdict.
  Execution launch(const Kernel& kernel, const Launch& launch, Call call = {});

  // Work is always ordered after what the host has waited for.
  Marker mark(StreamId stream) const;
  void wait(StreamId stream, const Marker& marker);
  void host_wait(const Marker& marker);
  void host_wait_for_all();

  // These look at the allocation that starts at `address`, and check nothing.
  void peek(Address address, std::uint64_t offset, std::span<std::uint8_t> into, std::uint8_t unwritten_as) const;
  std::vector<Range> touched(Address address) const;  // In order. It covers every byte that was read or written.
  LoadsByWidth loads(Address address) const;

  // In between, each launch also runs once more, to record where its values come from. What the host writes has no
  // past.
  void start_tracing();
  void stop_tracing();
  bool is_tracing() const;
  // Of those bits of each byte. None if there was too much to record.
  std::optional<Provenance> provenance_of(Range range, std::uint8_t bits = 0xFF);

  // For an allocation that holds a result: it is a fault if a kernel left unwritten bits there that it had copied.
  void require_defined(Address address);
  std::vector<Finding> take_findings();  // In the order found, but discarded reads last.

 private:
  struct State;
  std::unique_ptr<State> state_;
};

}  // namespace tile_verify::simulator
