// Records where every value came from. It rides on the machinery that follows suspect bits: while it is on, every bit
// that is no constant is suspect, and an origin is a node of this graph. So each instruction is followed, with no code
// of its own.
#pragma once

#include "machine/datum.hpp"
#include "provenance/provenance.hpp"

#include <deque>

namespace tile_verify::ptx {

// Thrown once the graph is as large as it may be.
struct TooLongToTrace {};

struct TraceNode {
  enum class Kind : std::uint8_t {
    Given,    // A parameter, a special register, or bits that nothing wrote.
    Compute,  // Its inputs are the operation's sources.
    Execute,  // Any other instruction's result. Its first input is all that went in, and its second an address.
    Load,     // Its input is its address.
    Store,    // Its inputs are its bytes and its address.
    Bytes,    // `size` bytes from `at` on are its first input's, and any others its second's.
    Join,
  };

  Kind kind = Kind::Given;
  std::uint8_t at = 0;
  std::uint8_t size = 0;
  std::uint8_t steering = 0;  // A bit for each input that is no part of the value.
  Actor actor;
  std::array<Origin, 3> inputs{};
  Origin last_condition = Origin::None;  // Of a Store: that of its thread's last branch.
  std::uint64_t value = 0;
  std::array<std::uint64_t, 3> operands{};  // Of a load or a store, the first is its address.
  const Op* op = nullptr;                   // Of a Compute.

  bool steers(int input) const { return (steering >> input & 1) != 0; }
};

// A parameter does not count: it is fetched wherever the compiler likes, so its line says nothing.
constexpr bool is_an_instruction(const TraceNode& node) {
  using enum TraceNode::Kind;
  return node.kind != Given && node.kind != Bytes && node.kind != Join;
}

// An origin is a node's number and, in memory, which of that node's bytes this is.
constexpr std::uint32_t node_of(Origin origin) { return static_cast<std::uint32_t>(origin) >> 5; }
constexpr std::optional<int> byte_of(Origin origin) {
  const auto place = static_cast<int>(static_cast<std::uint32_t>(origin) >> 1 & 15);
  return place == 0 ? std::nullopt : std::optional(place - 1);
}

class Tracer {
 public:
  struct TracedLaunch {
    std::uint32_t first_node = 0;
    simulator::Kernel kernel;
    Shape shape;
    std::map<const Op*, Origin> conditions;                 // Of each branch, when it last ran.
    std::map<std::uint32_t, simulator::Address> addresses;  // One for each site that accessed global memory.
  };

  void start_launch(const simulator::Kernel& kernel, const Shape& shape);
  void start_run();                                               // It forgets the launch's earlier runs.
  void watch(std::uint32_t thread) { watched_thread_ = thread; }  // For of_address().
  void forget(simulator::Range overwritten);
  void give_up();
  bool has_given_up() const { return has_given_up_; }

  // In place of the suspects' own bookkeeping.
  Origin unknown(Actor actor);
  Origin join(Origin a, Origin b);
  void note_address(Origin origin, Actor user);
  void note_fault(Actor actor, const Spot& spot);
  void note_branch(Warp& warp, const Op& branch, Mask lanes, bool parts);

  void compute(Warp& warp, const Op& op, Mask touched);                   // Before the operation.
  [[gnu::noinline]] void executed(Warp& warp, const Op& op, Mask lanes);  // After it.
  void loaded(Actor actor, const Location& at, Datum& into);
  void stored(Actor actor, const Location& at, const Datum& datum);
  Taint assemble(const Datum& datum, int first, int count);
  static void split(Datum& datum, int element_bytes);  // Each byte of a register learns which it is.

  // The rest is in provenance.cpp.
  Provenance of_memory(simulator::Address address, int size, std::uint8_t bits, simulator::AddressSpace& memory) const;
  Provenance of_address(const Fault& fault, simulator::AddressSpace& memory) const;

  const TraceNode& node(std::uint32_t number) const { return nodes_[number]; }
  std::uint32_t node_count() const { return static_cast<std::uint32_t>(nodes_.size()); }
  const TracedLaunch& launch_of(std::uint32_t number) const;
  std::string source_of(std::uint32_t number) const;
  std::string_view opcode_of(std::uint32_t number) const;

 private:
  using Stores = std::unordered_map<simulator::Address, Origin>;

  struct FaultyAccess {
    Actor actor;
    std::int64_t offset = 0;
    Origin address = Origin::None;
  };

  Origin add(const TraceNode& node);
  Origin address_of(Actor actor) const;
  std::optional<simulator::Address> nearest_stored(simulator::Address address, const simulator::Area& area) const;

  std::deque<TraceNode> nodes_{1};
  std::vector<TracedLaunch> launches_;
  Stores stores_;
  Stores stores_before_launch_;
  std::array<std::pair<Actor, Origin>, kWarpSize> addresses_{};          // Of the instruction under way.
  std::map<std::pair<BlockId, std::uint32_t>, Origin> last_conditions_;  // By block and thread.
  std::vector<FaultyAccess> faults_;
  std::optional<std::uint32_t> watched_thread_;
  std::map<std::uint32_t, Origin> watched_addresses_;  // By site.
  std::vector<std::string> partings_;                  // Of the watched thread's warp.
  bool has_given_up_ = false;
};

}  // namespace tile_verify::ptx
