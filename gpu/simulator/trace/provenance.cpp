// Walks the graph back from one value, bit by bit, and sums up what it finds.
#include "trace/guards.hpp"
#include "trace/lines_behind.hpp"
#include "trace/steps.hpp"

#include <ranges>

namespace tile_verify::ptx {
namespace {

constexpr std::size_t kMostStepsShown = 8;
constexpr std::size_t kMostIndices = 2;

ThreadId thread_of(const Tracer::TracedLaunch& launch, Actor actor) {
  return {position_in(launch.shape.grid, actor.block), position_in(launch.shape.block, actor.thread)};
}

const simulator::Area* area_at(simulator::AddressSpace& memory, simulator::Address address) {
  return address < simulator::kAllocationsEnd * 2 ? memory.nearest(address) : nullptr;
}

// Such as adding 0, or widening. A small case's addresses are full of these.
bool changes_nothing(const TraceNode& node) {
  return node.kind == TraceNode::Kind::Compute && (node.value == node.operands[0] || node.value == node.operands[1]);
}

class Walk {
 public:
  Walk(const Tracer& tracer, simulator::AddressSpace& memory) : tracer_(tracer), memory_(memory) {}

  void want(Origin origin, std::uint64_t bits) { want(origin, bits, bits, true); }

  void add_guards(const std::string& buffer, bool are_of_a_store, std::span<const Origin> conditions) {
    conditions_[{buffer, are_of_a_store}].insert(conditions.begin(), conditions.end());
  }

  const Guards& guards_of(const Tracer::TracedLaunch& launch) {
    const auto [place, is_new] = guards_.try_emplace(&launch);
    if (is_new) place->second = guards_in(launch);
    return place->second;
  }

  // `store` is the node that put the value in memory, or 0.
  Provenance finish(bool is_address, std::uint32_t store) && {
    go_back();
    const std::set<Origin> forks = store != 0 ? forks_on_the_way_to(store) : std::set<Origin>();
    const LinesBehind lines(tracer_, nodes_of_interest(forks));
    for (const Origin fork : forks) found_.choices |= lines.without_addresses(fork);
    found_.sources = lines.sources();
    for (auto& [number, reached] : reached_) go_forward(number, reached, lines);
    for (const auto& [access, conditions] : conditions_) {
      found_.guards.push_back({access.first, access.second});
      for (const Origin condition : conditions)
        found_.guards.back().lines |= is_address ? lines.with_addresses(condition) : lines.without_addresses(condition);
    }
    if (store != 0) {
      const TraceNode& node = tracer_.node(store);
      found_.store = {thread_of(tracer_.launch_of(store), node.actor), source_of(store),
                      lines.with_addresses(node.inputs[1])};
    }
    std::vector<std::uint32_t> shown;
    for (const auto& [number, reached] : std::views::reverse(reached_)) {
      if (is_address && changes_nothing(tracer_.node(number))) continue;
      if (reached.bits == 0 || step_text(tracer_.node(number), opcode_of(number)).empty()) continue;
      found_.has_more_steps = shown.size() == kMostStepsShown;
      if (found_.has_more_steps) break;
      shown.insert(shown.begin(), number);
    }
    const std::uint32_t wrap = is_address && !reached_.empty() ? reached_.rbegin()->second.wrap : 0;
    if (wrap != 0 && std::ranges::find(shown, wrap) == shown.end()) shown.insert(shown.begin(), wrap);
    for (const std::uint32_t number : shown) found_.last_steps.push_back(step_of(number, number == wrap));
    return std::move(found_);
  }

 private:
  struct Reached {
    std::uint64_t touched = 0;  // These three are as in a load.
    std::uint64_t bits = 0;
    bool counts = false;
    // These three describe it as part of an address.
    std::vector<std::size_t> loads;
    std::uint32_t wrap = 0;
    std::uint32_t signed_overflow = 0;
  };

  void want(Origin origin, std::uint64_t touched, std::uint64_t bits, bool counts) {
    if (node_of(origin) == 0 || touched == 0) return;
    Reached& reached = reached_[node_of(origin)];
    reached.touched |= touched;
    reached.bits |= bits;
    reached.counts |= counts && bits != 0;
  }

  // The conditions under which a part of the value's path runs, and the store might have run without it.
  std::set<Origin> forks_on_the_way_to(std::uint32_t store) {
    std::set<std::pair<const Tracer::TracedLaunch*, std::uint32_t>> sites;
    for (const auto& [number, reached] : reached_) {
      if (reached.bits != 0 && is_an_instruction(tracer_.node(number)))
        sites.emplace(&tracer_.launch_of(number), tracer_.node(number).actor.site);
    }
    std::set<Origin> forks;
    for (const auto& [launch, site] : sites)
      std::ranges::copy(guards_of(*launch)[site], std::inserter(forks, forks.end()));
    for (const Origin own : guards_of(tracer_.launch_of(store))[tracer_.node(store).actor.site]) forks.erase(own);
    return forks;
  }

  // It fetches what an earlier store left.
  bool is_relay(const TraceNode& node) const {
    const TraceNode* source = &tracer_.node(node_of(node.inputs[0]));
    while (source->kind == TraceNode::Kind::Bytes) source = &tracer_.node(node_of(source->inputs[0]));
    return node.kind == TraceNode::Kind::Execute && source->kind != TraceNode::Kind::Load;
  }

  std::vector<std::uint32_t> nodes_of_interest(const std::set<Origin>& forks) const {
    std::vector<std::uint32_t> nodes;
    std::ranges::transform(forks, std::back_inserter(nodes), node_of);
    std::ranges::copy(std::views::keys(reached_), std::back_inserter(nodes));
    for (const auto& [access, conditions] : conditions_)
      std::ranges::transform(conditions, std::back_inserter(nodes), node_of);
    return nodes;
  }

  const Program& program_of(std::uint32_t number) const { return tracer_.launch_of(number).kernel.program(); }
  std::string source_of(std::uint32_t number) const {
    return program_of(number).source_of(tracer_.node(number).actor.site);
  }
  std::string_view opcode_of(std::uint32_t number) const {
    return program_of(number).sites[tracer_.node(number).actor.site].opcode;
  }

  Provenance::Step step_of(std::uint32_t number, bool wraps) const {
    return {step_text(tracer_.node(number), opcode_of(number)) + (wraps ? ", which wraps" : ""), source_of(number)};
  }

  // In `low | high << 4`, a small `low` has no part in the bits from 4 up, though its zeros pass through them.
  std::uint64_t own_field(std::uint32_t number, int input) const {
    const TraceNode& node = tracer_.node(number);
    const std::uint32_t other = input < 2 ? node_of(node.inputs[1 - input]) : 0;
    if (other == 0 || !opcode_of(number).starts_with("or.b") || !opcode_of(other).starts_with("shl."))
      return ~std::uint64_t{0};
    const std::uint64_t below = low_bits(static_cast<std::uint32_t>(tracer_.node(other).operands[1]));
    return (node.operands[input] & low_bits(node.op->result_bits) & ~below) == 0 ? below : ~std::uint64_t{0};
  }

  // A node's inputs come before it, so one pass in falling order sees all that is wanted of each.
  void go_back() {
    for (auto at = reached_.end(); at != reached_.begin();) {
      const auto& [number, reached] = *--at;
      const TraceNode& node = tracer_.node(number);
      const std::string_view opcode = opcode_of(number);
      for (int input = 0; input < 3; ++input) {
        if (node_of(node.inputs[input]) == 0) continue;
        if ((node.steering >> input & 1) != 0) {
          want(node.inputs[input], ~std::uint64_t{0}, 0, false);
          continue;
        }
        const std::uint64_t field =
            node.kind == TraceNode::Kind::Compute ? own_field(number, input) : ~std::uint64_t{0};
        const std::uint64_t touched = bits_needed(node, opcode, input, reached.touched & field);
        const std::uint64_t bits =
            reached.bits == reached.touched ? touched : bits_needed(node, opcode, input, reached.bits & field);
        want(node.inputs[input], touched, bits, reached.counts && !is_times_zero(node, opcode, input));
      }
    }
  }

  void go_forward(std::uint32_t number, Reached& reached, const LinesBehind& lines) {
    const TraceNode& node = tracer_.node(number);
    const bool is_load = node.kind == TraceNode::Kind::Load;
    for (int input = 0; input < 3; ++input) {
      const auto found = reached_.find(node_of(node.inputs[input]));
      if (found == reached_.end() || ((node.steering >> input & 1) != 0 && !is_load)) continue;
      const Reached& earlier = found->second;
      for (const std::size_t load : earlier.loads) {
        if (reached.loads.size() < kMostIndices && std::ranges::count(reached.loads, load) == 0)
          reached.loads.push_back(load);
      }
      if (reached.wrap == 0) reached.wrap = earlier.wrap;
      if (reached.signed_overflow == 0) reached.signed_overflow = earlier.signed_overflow;
    }
    if (is_load) add_load(number, reached, lines.with_addresses(node.inputs[0]));
    if (node.kind == TraceNode::Kind::Compute && reached.wrap == 0) {
      const Overflow overflow = overflow_of(node, opcode_of(number));
      if (overflow == Overflow::Always) reached.wrap = number;
      if (overflow == Overflow::IfSigned && reached.signed_overflow == 0) reached.signed_overflow = number;
      if (widens_a_negative(node, opcode_of(number))) reached.wrap = reached.signed_overflow;
    }
    if (reached.bits == 0) return;
    found_.path |= lines.own_line(number);
    if (is_relay(node)) found_.relays |= lines.with_addresses(node.inputs[1]);
    for (int input = 0; input < 3 && node.kind == TraceNode::Kind::Compute; ++input) {
      if ((node.steering >> input & 1) != 0) found_.choices |= lines.without_addresses(node.inputs[input]);
    }
  }

  void add_load(std::uint32_t number, Reached& reached, const Provenance::Lines& address_lines) {
    const TraceNode& node = tracer_.node(number);
    const simulator::Address address = node.operands[0];
    const simulator::Area* area = area_at(memory_, address);
    Provenance::Load load{.access = {"parameters", 0, node.size},
                          .value = node.value,
                          .source = source_of(number),
                          .touched_bits = reached.touched & low_bits(std::uint64_t{8} * node.size),
                          .used_bits = reached.bits & low_bits(std::uint64_t{8} * node.size),
                          .counts = reached.counts,
                          .indices = std::move(reached.loads),
                          .address = address_lines};
    if (area)
      load.access = {area->name, static_cast<Index>(address - area->address), node.size,
                     static_cast<Index>(area->size)};
    if (reached.wrap != 0) load.wrap = step_of(reached.wrap, true);
    reached = {reached.touched, reached.bits, reached.counts, {found_.loads.size()}};
    found_.loads.push_back(std::move(load));
  }

  const Tracer& tracer_;
  simulator::AddressSpace& memory_;
  std::map<std::uint32_t, Reached> reached_;
  std::map<std::pair<std::string, bool>, std::set<Origin>> conditions_;  // By a guard's buffer and kind.
  std::map<const Tracer::TracedLaunch*, Guards> guards_;
  Provenance found_;
};

}  // namespace

Provenance Tracer::of_memory(simulator::Address address, int size, std::uint8_t bits,
                             simulator::AddressSpace& memory) const {
  Walk walk(*this, memory);
  std::uint32_t store = 0;
  for (int byte = 0; byte < size; ++byte) {
    const auto written = stores_.find(address + byte);
    if (written == stores_.end()) continue;
    walk.want(written->second, std::uint64_t{bits} << 8 * *byte_of(written->second));
    store = std::max(store, node_of(written->second));
  }
  for (const TracedLaunch& launch : launches_) {
    const std::vector<Site>& sites = launch.kernel.program().sites;
    for (std::uint32_t site = 0; site < sites.size(); ++site) {
      const GlobalAccess access = global_access_of(sites[site].opcode);
      if (access == GlobalAccess::None) continue;
      const auto made = launch.addresses.find(site);
      const simulator::Area* area = made == launch.addresses.end() ? nullptr : area_at(memory, made->second);
      walk.add_guards(area ? area->name : "", access == GlobalAccess::Store, walk.guards_of(launch)[site]);
    }
  }
  return std::move(walk).finish(/*is_address=*/false, store);
}

Provenance Tracer::of_address(const Fault& fault, simulator::AddressSpace& memory) const {
  const TracedLaunch& launch = launches_.back();
  const Program& program = launch.kernel.program();
  const auto noted = std::ranges::find_if(faults_, [&](const FaultyAccess& each) {
    return each.offset == fault.access->offset && thread_of(launch, each.actor) == fault.thread &&
           program.source_of(each.actor.site) == fault.source;
  });
  Walk walk(*this, memory);
  if (noted != faults_.end()) walk.want(noted->address, ~std::uint64_t{0});
  // A block that runs alone may not race. Then only the lines are known: those of its thread's like accesses.
  for (std::uint32_t site = 0; site < program.sites.size(); ++site) {
    if (!fault.detail.starts_with(program.sites[site].opcode) || program.source_of(site) != fault.source) continue;
    walk.add_guards(fault.access->buffer, false, walk.guards_of(launch)[site]);
    const auto address = watched_addresses_.find(site);
    if (noted == faults_.end() && address != watched_addresses_.end()) walk.want(address->second, ~std::uint64_t{0});
  }
  Provenance found = std::move(walk).finish(/*is_address=*/true, 0);
  if (noted != faults_.end()) return found;
  for (const Provenance::Load& load : std::exchange(found.loads, {})) found.path |= load.address;
  found.last_steps.clear();
  return found;
}

}  // namespace tile_verify::ptx
