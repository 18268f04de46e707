// One kernel, decoded: a flat list of small operations over registers of 32 lanes, with every call inlined.
#pragma once

#include "decode/wide.hpp"
#include "ptx/module.hpp"

#include <bit>
#include <span>
#include <utility>

namespace tile_verify::ptx {

inline constexpr int kWarpSize = 32;
inline constexpr int kWidestAccess = 32;  // In bytes.

using Mask = std::uint32_t;  // A set of lanes.
inline constexpr Mask kAllLanes = ~Mask{0};

constexpr Mask lane_bit(int lane) { return Mask{1} << lane; }
constexpr int first_lane(Mask lanes) { return std::countr_zero(lanes); }

// For `for (const int lane : LanesOf{mask})`.
struct LanesOf {
  Mask rest;
  LanesOf begin() const { return *this; }
  LanesOf end() const { return {0}; }
  int operator*() const { return first_lane(rest); }
  void operator++() { rest &= rest - 1; }
  bool operator==(const LanesOf&) const = default;
};

// A register. Whatever its type, a lane is 64 bits, and an operation ignores those above its own width.
struct alignas(64) Lanes : std::array<std::uint64_t, kWarpSize> {};

// As a loop over LanesOf, but one that the compiler can vectorize for a whole warp. No lane may need another's result.
template <class Action>
[[gnu::always_inline]] inline void for_lanes(Mask lanes, const Action& action) {
  if (lanes == kAllLanes) {
    TILE_VERIFY_INDEPENDENT_LANES
    for (int lane = 0; lane < kWarpSize; ++lane) action(lane);
  } else {
    for (const int lane : LanesOf{lanes}) action(lane);
  }
}

[[gnu::always_inline]] inline bool is_uniform(const Lanes& values, Mask lanes) {
  const std::uint64_t first = values[first_lane(lanes)];
  std::uint64_t differences = 0;
  for_lanes(lanes, [&](int lane) { differences |= values[lane] ^ first; });
  return differences == 0;
}

// Every lane is there, and each names them all as its members.
[[gnu::always_inline]] inline bool is_whole_warp(const Lanes& members, Mask lanes) {
  return lanes == kAllLanes && is_uniform(members, kAllLanes) && static_cast<Mask>(members[0]) == kAllLanes;
}

// Those of `lanes` in which a predicate is true.
[[gnu::always_inline]] inline Mask lanes_where(const Lanes& predicate, Mask lanes) {
  static constexpr auto kBits = [] {
    std::array<std::uint64_t, kWarpSize> bits{};
    for (int lane = 0; lane < kWarpSize; ++lane) bits[lane] = lane_bit(lane);
    return bits;
  }();
  std::uint64_t set = 0;
  for_lanes(kAllLanes, [&](int lane) { set |= -(predicate[lane] & 1) & kBits[lane]; });
  return static_cast<Mask>(set) & lanes;
}

// A register of the warp, or with kConstantBit one of the program's constants.
enum class Slot : std::uint32_t {};
inline constexpr std::uint32_t kConstantBit = std::uint32_t{1} << 31;
inline constexpr Slot kZero{kConstantBit};

constexpr bool is_constant(Slot slot) { return (static_cast<std::uint32_t>(slot) & kConstantBit) != 0; }
constexpr std::uint32_t index_of(Slot slot) { return static_cast<std::uint32_t>(slot) & ~kConstantBit; }

enum class Rounding : std::uint8_t { NearestEven, TowardZero, Down, Up, NearestAway };

// An instruction's modifiers. It fits one machine register.
struct Mode {
  Type type = Type::B64;
  Type source_type = Type::B64;
  Rounding rounding = Rounding::NearestEven;
  StateSpace space = StateSpace::Generic;
  std::uint8_t variant = 0;  // Each family's own: a truth table, a width, a choice of operation.
  bool ftz : 1 = false;
  bool sat : 1 = false;
  bool relu : 1 = false;
  bool satfinite : 1 = false;
  bool integral : 1 = false;  // Rounds to a whole number.
  bool keeps_nan : 1 = false;
  bool xorsign : 1 = false;
  bool narrow_address : 1 = false;  // The address is in a 32-bit register.
  std::uint16_t unused = 0;
};

// Which bits of a result depend on which bits of its sources.
enum class Flow : std::uint8_t {
  Whole,    // Any on any.
  Upward,   // Each on those at or below it, as in a sum.
  Bitwise,  // Each on at most one bit of each source that does not steer.
};

// The threads that an access or a fence is strong for.
enum class Scope : std::uint8_t { None, Block, Cluster, Gpu };

// An access's or a fence's place in the memory model.
struct Order {
  Scope scope = Scope::None;
  bool acquires : 1 = false;
  bool releases : 1 = false;
  bool is_blind : 1 = false;  // Nothing uses what it reads, so its thread cannot know what came before it.
};

struct Op;
class Warp;

using ComputeFunction = void (*)(Lanes& result, const Lanes& a, const Lanes& b, const Lanes& c, Mask lanes, Mode mode);
using Handler = void (*)(Warp& warp, const Op& op, Mask lanes);

// A pure function of up to three values, lane by lane.
struct Rule {
  ComputeFunction compute = nullptr;
  Flow flow = Flow::Whole;
  std::uint8_t steering = 0;       // A bit for each source that selects or shifts the others.
  ComputeFunction wide = nullptr;  // The same, for a CPU with wide vectors.
};

enum class OpKind : std::uint8_t {
  Compute,
  Execute,      // Touches memory, or needs the warp.
  Jump,         // To `immediate`.
  Branch,       // Likewise, in the lanes whose source equals `variant`.
  Collective,   // Executes once the lanes that its last source names have arrived.
  WarpBarrier,  // Likewise, though they may arrive at different ones.
  Barrier,      // Its sources are the barrier's number, its thread count or 0, and a predicate.
  Exit,
};

enum class BarrierKind : std::uint8_t { Sync, Unaligned, Arrive, Count, All, Any };

struct Op {
  OpKind kind = OpKind::Compute;
  std::uint8_t result_count = 0;
  std::uint8_t source_count = 0;
  std::uint8_t result_bits = 64;    // The width of the first result's register.
  bool starts_instruction = false;  // An instruction may take several operations.
  Order order;
  std::uint32_t site = 0;
  Mode mode;
  Rule rule;
  Handler execute = nullptr;
  std::int64_t immediate = 0;
  std::vector<Slot> slots;  // Results, then sources.

  Slot result(int i) const { return slots[i]; }
  Slot source(int i) const { return slots[result_count + i]; }
  std::span<const Slot> results() const { return {slots.data(), result_count}; }
  std::span<const Slot> sources() const { return {slots.data() + result_count, source_count}; }
};

inline constexpr int kSiteBits = 20;
inline constexpr std::size_t kMostOps = std::size_t{1} << kSiteBits;

struct SourceLine {
  std::uint32_t file = 0;
  std::uint32_t line = 0;  // 0: unknown.
};

// Where an instruction came from.
struct Site {
  std::string_view opcode;
  std::uint32_t ptx_line = 0;
  SourceLine own;        // The innermost line in the kernel's own file.
  SourceLine innermost;  // The same, or a line of a header that was inlined there.
};

// What qualifies a verdict, if the instruction is executed.
struct Remark {
  enum class Kind : std::uint8_t { Approximate, Fusable, UnorderedSum, Machine };
  Kind kind = Kind::Approximate;
  std::uint32_t site = 0;
  std::uint32_t product_site = 0;  // Of a fusable pair's multiplication.
};

// A shared or local variable. Its place in its space's list gives its tag, or its address.
struct Segment {
  std::string name;
  std::uint64_t size = 0;
  std::uint64_t storage = 0;  // Where it starts in its block's or thread's bytes.
};

// The first two of a program's shared variables. The launch sizes the dynamic one.
inline constexpr std::size_t kReservedShared = 0;
inline constexpr std::size_t kDynamicShared = 1;

// A global or constant variable.
struct Variable {
  std::string name;
  std::uint64_t address = 0;
  std::uint64_t size = 0;
  bool is_const = false;
  std::vector<std::uint8_t> initial;  // The rest is zero.
};

struct Program {
  const Module* module = nullptr;
  const Function* entry = nullptr;
  std::vector<Op> ops;
  std::vector<Site> sites;
  std::vector<Remark> remarks;
  std::vector<Lanes> constants;
  std::uint32_t registers = 0;
  std::vector<Slot> read_before_written;  // On some path.
  std::vector<Variable> variables;
  std::vector<Segment> shared;
  std::vector<Segment> locals;
  std::uint64_t shared_bytes = 0;  // Of the static variables.
  bool is_tritons = false;         // Triton's compiler decides which threads hold a value.
  bool reads_by_async_proxy = false;
  std::uint64_t local_bytes = 0;
  std::uint64_t parameter_bytes = 0;

  std::string source_of(std::uint32_t site) const;  // Such as "gather.cu:41", or else the line of the PTX.
  std::string describe(std::uint32_t site) const;   // Such as "ld.global.u32 at gather.cu:41".
};

// The module must outlive the program. Throws BadInput or Unsupported.
Program decode(const Module& module, std::uint32_t module_slot, const Function& entry);

}  // namespace tile_verify::ptx
