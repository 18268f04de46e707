// Walks the graph back from one value, bit by bit, and sums up what it finds.
#pragma once

#include "trace/dead_ends.hpp"
#include "trace/guards.hpp"
#include "trace/lines_behind.hpp"

namespace tile_verify::ptx {

const simulator::Area* area_at(simulator::AddressSpace& memory, simulator::Address address);

class Walk {
 public:
  Walk(const Tracer& tracer, simulator::AddressSpace& memory) : tracer_(tracer), memory_(memory) {}

  void want(Origin origin, std::uint64_t bits) { want(origin, {bits, bits, true, true}); }
  void add_guards(const std::string& buffer, bool are_of_a_store, std::span<const Origin> conditions);
  const Guards& guards_of(const Tracer::TracedLaunch& launch);

  // `store` is the node that put the value in memory.
  Provenance of_value(std::uint32_t store) &&;
  Provenance of_address() &&;
  // For bytes that nothing wrote. `nearest` is the store of their neighbour, or 0.
  Provenance of_nothing(std::uint32_t nearest, Index its_offset) &&;

 private:
  struct Wanted {
    std::uint64_t touched = 0;  // These three are as in a load.
    std::uint64_t bits = 0;
    bool counts = false;
    bool tells = false;  // Its step is worth showing, unlike those of a zero that is added.
  };

  struct Reached {
    Wanted wanted;
    // These three describe it as part of an address.
    std::vector<std::size_t> loads;
    std::uint32_t wrap = 0;
    std::uint32_t signed_overflow = 0;
  };

  void want(Origin origin, Wanted more);
  void go_back();
  std::uint64_t own_field(std::uint32_t number, int input) const;
  bool uses_a_load() const;
  std::set<Origin> forks_on_the_way_to(std::uint32_t store);

  LinesBehind sum_up(const std::set<Origin>& forks, std::uint32_t store, bool is_address);
  void go_forward(std::uint32_t number, Reached& reached, const LinesBehind& lines);
  bool is_relay(const TraceNode& node) const;
  void add_load(std::uint32_t number, Reached& reached, const Provenance::Lines& address_lines);
  void add_steps(bool is_address);
  void add_dead_ends(std::uint32_t store);
  Access access_of(const TraceNode& load) const;
  Provenance::Step step_of(std::uint32_t number, bool wraps) const;
  Provenance::Store store_of(std::uint32_t number, const LinesBehind& lines) const;

  const Tracer& tracer_;
  simulator::AddressSpace& memory_;
  std::map<std::uint32_t, Reached> reached_;
  std::map<std::pair<std::string, bool>, std::set<Origin>> conditions_;  // By a guard's buffer and kind.
  std::map<const Tracer::TracedLaunch*, Guards> guards_;
  Provenance found_;
};

}  // namespace tile_verify::ptx
