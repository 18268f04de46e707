#include "trace/walk.hpp"

#include "trace/steps.hpp"

#include <ranges>

namespace tile_verify::ptx {
namespace {

constexpr std::size_t kMostStepsShown = 8;
constexpr std::size_t kMostIndices = 2;
constexpr std::uint64_t kEveryBit = ~std::uint64_t{0};

// Such as adding 0, or widening. A small case's addresses are full of these.
bool changes_nothing(const TraceNode& node) {
  return node.kind == TraceNode::Kind::Compute && (node.value == node.operands[0] || node.value == node.operands[1]);
}

}  // namespace

const simulator::Area* area_at(simulator::AddressSpace& memory, simulator::Address address) {
  return address < simulator::kAllocationsEnd * 2 ? memory.nearest(address) : nullptr;
}

void Walk::add_guards(const std::string& buffer, bool are_of_a_store, std::span<const Origin> conditions) {
  conditions_[{buffer, are_of_a_store}].insert(conditions.begin(), conditions.end());
}

const Guards& Walk::guards_of(const Tracer::TracedLaunch& launch) {
  const auto [place, is_new] = guards_.try_emplace(&launch);
  if (is_new) place->second = guards_in(launch);
  return place->second;
}

Provenance Walk::of_value(std::uint32_t store) && {
  go_back();
  std::set<Origin> forks = forks_on_the_way_to(store);
  found_.is_constant = !uses_a_load();
  if (found_.is_constant) {
    // Where no instruction chose it, a branch did.
    if (std::ranges::none_of(
            reached_, [&](const auto& each) { return tracer_.node(each.first).kind == TraceNode::Kind::Load; })) {
      forks.insert(tracer_.node(store).last_condition);
      want(tracer_.node(store).last_condition, {.touched = kEveryBit, .tells = true});
    }
    go_back();
  }
  const LinesBehind lines = sum_up(forks, store, /*is_address=*/false);
  found_.store = store_of(store, lines);
  add_steps(/*is_address=*/false);
  add_dead_ends(store);
  return std::move(found_);
}

Provenance Walk::of_address() && {
  go_back();
  sum_up({}, 0, /*is_address=*/true);
  add_steps(/*is_address=*/true);
  return std::move(found_);
}

Provenance Walk::of_nothing(std::uint32_t nearest, Index its_offset) && {
  const LinesBehind lines = sum_up({}, nearest, /*is_address=*/false);
  if (nearest != 0) found_.nearest = {store_of(nearest, lines), its_offset};
  return std::move(found_);
}

void Walk::want(Origin origin, Wanted more) {
  if (node_of(origin) == 0 || more.touched == 0) return;
  Wanted& wanted = reached_[node_of(origin)].wanted;
  wanted.touched |= more.touched;
  wanted.bits |= more.bits;
  wanted.counts |= more.counts && more.bits != 0;
  wanted.tells |= more.tells;
}

// A node's inputs come before it, so one pass in falling order sees all that is wanted of each.
void Walk::go_back() {
  for (auto at = reached_.end(); at != reached_.begin();) {
    const std::uint32_t number = (--at)->first;
    const Wanted& wanted = at->second.wanted;
    const TraceNode& node = tracer_.node(number);
    const std::string_view opcode = tracer_.opcode_of(number);
    const bool computes = node.kind == TraceNode::Kind::Compute;
    for (int input = 0; input < 3; ++input) {
      if (node_of(node.inputs[input]) == 0) continue;
      if (node.steers(input)) {
        want(node.inputs[input], {.touched = kEveryBit, .tells = wanted.tells && computes && found_.is_constant});
        continue;
      }
      const std::uint64_t field = computes ? own_field(number, input) : kEveryBit;
      const std::uint64_t touched = bits_needed(node, opcode, input, wanted.touched & field);
      const std::uint64_t bits =
          wanted.bits == wanted.touched ? touched : bits_needed(node, opcode, input, wanted.bits & field);
      want(node.inputs[input], {touched, bits, wanted.counts && !is_times_zero(node, opcode, input),
                                wanted.tells && !adds_nothing(node, opcode, input)});
    }
  }
}

// In `low | high << 4`, a small `low` has no part in the bits from 4 up, though its zeros pass through them.
std::uint64_t Walk::own_field(std::uint32_t number, int input) const {
  const TraceNode& node = tracer_.node(number);
  const std::uint32_t other = input < 2 ? node_of(node.inputs[1 - input]) : 0;
  if (other == 0 || !tracer_.opcode_of(number).starts_with("or.b") || !tracer_.opcode_of(other).starts_with("shl."))
    return kEveryBit;
  const std::uint64_t below = low_bits(static_cast<std::uint32_t>(tracer_.node(other).operands[1]));
  return (node.operands[input] & low_bits(node.op->result_bits) & ~below) == 0 ? below : kEveryBit;
}

bool Walk::uses_a_load() const {
  return std::ranges::any_of(reached_, [&](const auto& each) {
    return each.second.wanted.bits != 0 && tracer_.node(each.first).kind == TraceNode::Kind::Load;
  });
}

// The conditions under which a part of the value's path runs, and the store might have run without it.
std::set<Origin> Walk::forks_on_the_way_to(std::uint32_t store) {
  std::set<std::pair<const Tracer::TracedLaunch*, std::uint32_t>> sites;
  for (const auto& [number, reached] : reached_) {
    if (reached.wanted.bits != 0 && is_an_instruction(tracer_.node(number)))
      sites.emplace(&tracer_.launch_of(number), tracer_.node(number).actor.site);
  }
  std::set<Origin> forks;
  for (const auto& [launch, site] : sites)
    std::ranges::copy(guards_of(*launch)[site], std::inserter(forks, forks.end()));
  for (const Origin own : guards_of(tracer_.launch_of(store))[tracer_.node(store).actor.site]) forks.erase(own);
  return forks;
}

LinesBehind Walk::sum_up(const std::set<Origin>& forks, std::uint32_t store, bool is_address) {
  std::vector<std::uint32_t> nodes{store};
  std::ranges::transform(forks, std::back_inserter(nodes), node_of);
  std::ranges::copy(std::views::keys(reached_), std::back_inserter(nodes));
  for (const auto& [access, conditions] : conditions_)
    std::ranges::transform(conditions, std::back_inserter(nodes), node_of);
  LinesBehind lines(tracer_, nodes);
  found_.sources = lines.sources();
  for (const Origin fork : forks) found_.choices |= lines.without_addresses(fork);
  for (auto& [number, reached] : reached_) go_forward(number, reached, lines);
  for (const auto& [access, conditions] : conditions_) {
    found_.guards.push_back({access.first, access.second});
    for (const Origin condition : conditions)
      found_.guards.back().lines |= is_address ? lines.with_addresses(condition) : lines.without_addresses(condition);
  }
  return lines;
}

void Walk::go_forward(std::uint32_t number, Reached& reached, const LinesBehind& lines) {
  const TraceNode& node = tracer_.node(number);
  const bool is_load = node.kind == TraceNode::Kind::Load;
  for (int input = 0; input < 3; ++input) {
    const auto found = reached_.find(node_of(node.inputs[input]));
    if (found == reached_.end() || (node.steers(input) && !is_load)) continue;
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
    const Overflow overflow = overflow_of(node, tracer_.opcode_of(number));
    if (overflow == Overflow::Always) reached.wrap = number;
    if (overflow == Overflow::IfSigned && reached.signed_overflow == 0) reached.signed_overflow = number;
    if (widens_a_negative(node, tracer_.opcode_of(number))) reached.wrap = reached.signed_overflow;
  }
  if (reached.wanted.bits == 0) return;
  found_.path |= lines.own_line(number);
  const bool is_fetched_again = node.kind == TraceNode::Kind::Store && number != reached_.rbegin()->first;
  if (is_relay(node) || is_fetched_again) found_.relays |= lines.with_addresses(node.inputs[1]);
  for (int input = 0; input < 3 && node.kind == TraceNode::Kind::Compute; ++input) {
    if (node.steers(input)) found_.choices |= lines.without_addresses(node.inputs[input]);
  }
}

// It fetches what an earlier store left.
bool Walk::is_relay(const TraceNode& node) const {
  const TraceNode* source = &tracer_.node(node_of(node.inputs[0]));
  while (source->kind == TraceNode::Kind::Bytes) source = &tracer_.node(node_of(source->inputs[0]));
  return node.kind == TraceNode::Kind::Execute && source->kind != TraceNode::Kind::Load;
}

void Walk::add_load(std::uint32_t number, Reached& reached, const Provenance::Lines& address_lines) {
  const TraceNode& node = tracer_.node(number);
  Provenance::Load load{.access = access_of(node),
                        .value = node.value,
                        .source = tracer_.source_of(number),
                        .touched_bits = reached.wanted.touched & low_bits(std::uint64_t{8} * node.size),
                        .used_bits = reached.wanted.bits & low_bits(std::uint64_t{8} * node.size),
                        .counts = reached.wanted.counts,
                        .indices = std::move(reached.loads),
                        .address = address_lines};
  if (reached.wrap != 0) load.wrap = step_of(reached.wrap, true);
  reached = {reached.wanted, {found_.loads.size()}};
  found_.loads.push_back(std::move(load));
}

void Walk::add_steps(bool is_address) {
  std::vector<std::uint32_t> shown;
  std::uint32_t not_finite = 0;
  for (const auto& [number, reached] : std::views::reverse(reached_)) {
    const TraceNode& node = tracer_.node(number);
    const std::string_view opcode = tracer_.opcode_of(number);
    const bool is_idle =
        is_address ? changes_nothing(node) : adds_nothing(node, opcode, 0) || adds_nothing(node, opcode, 1);
    if (!reached.wanted.tells || is_idle) continue;
    if (leaves_the_finite(node, opcode)) not_finite = number;
    if (found_.has_more_steps || step_text(node, opcode).empty()) continue;
    found_.has_more_steps = shown.size() == kMostStepsShown;
    if (!found_.has_more_steps) shown.insert(shown.begin(), number);
  }
  const std::uint32_t wrap = is_address && !reached_.empty() ? reached_.rbegin()->second.wrap : 0;
  if (wrap != 0 && std::ranges::find(shown, wrap) == shown.end()) shown.insert(shown.begin(), wrap);
  for (const std::uint32_t number : shown) found_.last_steps.push_back(step_of(number, number == wrap));
  if (not_finite != 0) found_.not_finite = step_of(not_finite, false);
}

void Walk::add_dead_ends(std::uint32_t store) {
  const simulator::Area* output = area_at(memory_, tracer_.node(store).operands[0]);
  if (output == nullptr) return;
  std::set<TracedBlock> blocks;
  for (const std::uint32_t number : std::views::keys(reached_)) {
    if (is_an_instruction(tracer_.node(number)))
      blocks.insert({&tracer_.launch_of(number), tracer_.node(number).actor.block});
  }
  for (const auto [load, last_use] : dead_ends_of(tracer_, blocks, {output->address, output->size}, store)) {
    const TraceNode& node = tracer_.node(load);
    found_.dead_ends.push_back({access_of(node), thread_id(tracer_.launch_of(load).shape, node.actor),
                                tracer_.source_of(load), tracer_.source_of(last_use)});
  }
}

Access Walk::access_of(const TraceNode& load) const {
  const simulator::Address address = load.operands[0];
  const simulator::Area* area = area_at(memory_, address);
  if (area == nullptr) return {"parameters", 0, load.size};
  return {area->name, static_cast<Index>(address - area->address), load.size, static_cast<Index>(area->size)};
}

Provenance::Step Walk::step_of(std::uint32_t number, bool wraps) const {
  return {step_text(tracer_.node(number), tracer_.opcode_of(number)) + (wraps ? ", which wraps" : ""),
          tracer_.source_of(number)};
}

Provenance::Store Walk::store_of(std::uint32_t number, const LinesBehind& lines) const {
  const TraceNode& node = tracer_.node(number);
  return {thread_id(tracer_.launch_of(number).shape, node.actor), tracer_.source_of(number),
          lines.with_addresses(node.inputs[1])};
}

}  // namespace tile_verify::ptx
