// Walks the graph back from one value, bit by bit, and sums up what it finds.
#include "trace/steps.hpp"

#include <ranges>

namespace tile_verify::ptx {
namespace {

constexpr std::size_t kMostStepsShown = 8;
constexpr std::size_t kMostIndices = 2;

class Walk {
 public:
  Walk(const Tracer& tracer, simulator::AddressSpace& memory) : tracer_(tracer), memory_(memory) {}

  void want(Origin origin, std::uint64_t bits) { want(origin, bits, bits, true); }

  Provenance finish(bool is_address) && {
    go_back();
    for (auto& [number, reached] : reached_) go_forward(number, reached);
    std::vector<std::uint32_t> shown;
    for (const auto& [number, reached] : std::views::reverse(reached_)) {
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
        const std::uint64_t touched = bits_needed(node, opcode, input, reached.touched);
        const std::uint64_t bits =
            reached.bits == reached.touched ? touched : bits_needed(node, opcode, input, reached.bits);
        want(node.inputs[input], touched, bits, reached.counts && !is_times_zero(node, opcode, input));
      }
    }
  }

  void go_forward(std::uint32_t number, Reached& reached) {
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
    if (is_load) add_load(number, reached);
    if (node.kind == TraceNode::Kind::Compute && reached.wrap == 0) {
      const Overflow overflow = overflow_of(node, opcode_of(number));
      if (overflow == Overflow::Always) reached.wrap = number;
      if (overflow == Overflow::IfSigned && reached.signed_overflow == 0) reached.signed_overflow = number;
      if (widens_a_negative(node, opcode_of(number))) reached.wrap = reached.signed_overflow;
    }
    const bool has_line = node.kind != TraceNode::Kind::Bytes && node.kind != TraceNode::Kind::Join;
    if (!has_line || (!is_load && (reached.bits == 0 || node.kind == TraceNode::Kind::Given))) return;
    if (!lines_seen_.emplace(&program_of(number), node.actor.site).second) return;
    if (std::string source = source_of(number); std::ranges::count(found_.path, source) == 0) {
      found_.path.push_back(std::move(source));
    }
  }

  void add_load(std::uint32_t number, Reached& reached) {
    const TraceNode& node = tracer_.node(number);
    const simulator::Address address = node.operands[0];
    const simulator::Area* area = address < simulator::kAllocationsEnd * 2 ? memory_.nearest(address) : nullptr;
    Provenance::Load load{.access = {"parameters", 0, node.size},
                          .value = node.value,
                          .source = source_of(number),
                          .touched_bits = reached.touched & low_bits(std::uint64_t{8} * node.size),
                          .used_bits = reached.bits & low_bits(std::uint64_t{8} * node.size),
                          .counts = reached.counts,
                          .indices = std::move(reached.loads)};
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
  std::set<std::pair<const Program*, std::uint32_t>> lines_seen_;
  Provenance found_;
};

}  // namespace

Provenance Tracer::of_memory(simulator::Address address, int size, simulator::AddressSpace& memory) const {
  Walk walk(*this, memory);
  std::uint32_t store = 0;
  for (int byte = 0; byte < size; ++byte) {
    const auto written = stores_.find(address + byte);
    if (written == stores_.end()) continue;
    walk.want(written->second, std::uint64_t{0xFF} << 8 * *byte_of(written->second));
    store = std::max(store, node_of(written->second));
  }
  Provenance found = std::move(walk).finish(/*is_address=*/false);
  if (store == 0) return found;
  const TracedLaunch& launch = launch_of(store);
  const Actor actor = nodes_[store].actor;
  found.store = {{position_in(launch.shape.grid, actor.block), position_in(launch.shape.block, actor.thread)},
                 launch.kernel.program().source_of(actor.site)};
  return found;
}

std::optional<Provenance> Tracer::of_address(const Fault& fault, simulator::AddressSpace& memory) const {
  const TracedLaunch& launch = launches_.back();
  for (const auto& [actor, offset, address] : faults_) {
    const ThreadId thread{position_in(launch.shape.grid, actor.block), position_in(launch.shape.block, actor.thread)};
    if (offset != fault.access->offset || thread != fault.thread) continue;
    if (launch.kernel.program().source_of(actor.site) != fault.source) continue;
    Walk walk(*this, memory);
    walk.want(address, ~std::uint64_t{0});
    return std::move(walk).finish(/*is_address=*/true);
  }
  return std::nullopt;
}

}  // namespace tile_verify::ptx
