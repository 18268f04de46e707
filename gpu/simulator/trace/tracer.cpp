#include "trace/tracer.hpp"

#include "machine/warp.hpp"

namespace tile_verify::ptx {
namespace {

using NodeKind = TraceNode::Kind;

constexpr std::size_t kMostNodes = 1 << 22;  // About 300 MiB.
constexpr std::size_t kMostFaultyAccesses = 1 << 12;
constexpr std::size_t kMostPartings = 4;
constexpr int kChunkBytes = 8;

Origin piece_of(Origin origin, int byte) { return static_cast<Origin>(node_of(origin) << 5 | (byte + 1) << 1); }

bool is_same_thread_and_site(Actor a, Actor b) {
  return a.block == b.block && a.thread == b.thread && a.site == b.site;
}

}  // namespace

Origin Tracer::add(const TraceNode& node) {
  if (nodes_.size() >= kMostNodes) throw TooLongToTrace{};
  nodes_.push_back(node);
  return static_cast<Origin>((nodes_.size() - 1) << 5);
}

void Tracer::start_launch(const simulator::Kernel& kernel, const Shape& shape) {
  launches_.push_back({static_cast<std::uint32_t>(nodes_.size()), kernel, shape});
  stores_before_launch_ = stores_;
}

void Tracer::start_run() {
  nodes_.resize(launches_.back().first_node);
  launches_.back().conditions.clear();
  launches_.back().addresses.clear();
  stores_ = stores_before_launch_;
  addresses_ = {};
  last_conditions_.clear();
  faults_.clear();
  watched_addresses_.clear();
  partings_.clear();
}

void Tracer::forget(simulator::Range overwritten) {
  if (overwritten.size > stores_.size()) {
    std::erase_if(stores_, [&](const auto& store) { return store.first - overwritten.address < overwritten.size; });
    return;
  }
  for (std::uint64_t byte = 0; byte < overwritten.size; ++byte) stores_.erase(overwritten.address + byte);
}

void Tracer::give_up() {
  *this = {};
  has_given_up_ = true;
}

const Tracer::TracedLaunch& Tracer::launch_of(std::uint32_t number) const {
  return std::ranges::upper_bound(launches_, number, {}, &TracedLaunch::first_node)[-1];
}

std::string Tracer::source_of(std::uint32_t number) const {
  return launch_of(number).kernel.program().source_of(nodes_[number].actor.site);
}

std::string_view Tracer::opcode_of(std::uint32_t number) const {
  return launch_of(number).kernel.program().sites[nodes_[number].actor.site].opcode;
}

std::optional<simulator::Address> Tracer::nearest_stored(simulator::Address address,
                                                         const simulator::Area& area) const {
  const auto distance = [&](simulator::Address at) {
    return std::pair(std::max(at, address) - std::min(at, address), at);
  };
  std::optional<simulator::Address> nearest;
  for (const auto& [at, origin] : stores_) {
    if (at - area.address < area.size && (!nearest || distance(at) < distance(*nearest))) nearest = at;
  }
  return nearest;
}

Origin Tracer::unknown(Actor actor) { return add({.actor = actor}); }

Origin Tracer::join(Origin a, Origin b) {
  if (node_of(a) == 0 || node_of(b) == 0) return node_of(a) == 0 ? b : a;
  return add({.kind = NodeKind::Join, .inputs = {a, b}});
}

Origin Tracer::address_of(Actor actor) const {
  const auto& [user, origin] = addresses_[actor.thread % kWarpSize];
  return is_same_thread_and_site(user, actor) ? origin : Origin::None;
}

void Tracer::note_address(Origin origin, Actor user) {
  addresses_[user.thread % kWarpSize] = {user, join(address_of(user), origin)};
  if (user.thread == watched_thread_) watched_addresses_.try_emplace(user.site, origin);
}

void Tracer::note_fault(Actor actor, const Spot& spot) {
  if (spot.bytes != 0 && faults_.size() < kMostFaultyAccesses)
    faults_.push_back({actor, spot.offset, address_of(actor)});
}

void Tracer::note_branch(Warp& warp, const Op& branch, Mask lanes, bool parts) {
  const auto condition = [&](int lane) { return warp.taint(branch.source(0), lane).origin; };
  const int first = first_lane(lanes);
  launches_.back().conditions[&branch] =
      add({.kind = NodeKind::Execute, .actor = warp.actor(first, branch), .inputs = {condition(first)}});
  for (const int lane : LanesOf{lanes}) {
    const Actor actor = warp.actor(lane, branch);
    last_conditions_[{actor.block, actor.thread}] = condition(lane);
  }
  if (!parts || !watched_thread_ || *watched_thread_ / kWarpSize != warp.index()) return;
  const std::string source = launches_.back().kernel.program().source_of(branch.site);
  std::erase(partings_, source);
  partings_.push_back(source);
  if (partings_.size() > kMostPartings) partings_.erase(partings_.begin());
}

void Tracer::compute(Warp& warp, const Op& op, Mask touched) {
  const std::array sources{warp[op.source(0)], warp[op.source(1)], warp[op.source(2)]};
  Lanes result;
  op.rule.compute(result, sources[0], sources[1], sources[2], touched, op.mode);
  // Where one source chooses among the others, those that it passes over are no inputs.
  std::array<Lanes, 3> without{};
  for (int s = 0; s < 3 && op.rule.steering != 0; ++s) {
    auto changed = sources;
    for (std::uint64_t& value : changed[s]) value = ~value;
    op.rule.compute(without[s], changed[0], changed[1], changed[2], touched, op.mode);
  }
  Origin previous = Origin::None;
  for (const int lane : LanesOf{touched}) {
    TraceNode node{.kind = NodeKind::Compute, .steering = op.rule.steering, .actor = warp.actor(lane, op), .op = &op};
    node.value = result[lane] & low_bits(op.result_bits);
    for (int s = 0; s < 3; ++s) {
      const bool is_passed_over =
          op.rule.steering != 0 && (op.rule.steering >> s & 1) == 0 && without[s][lane] == result[lane];
      if (!is_passed_over) node.inputs[s] = warp.taint(op.source(s), lane).origin;
      node.operands[s] = sources[s][lane];
    }
    const TraceNode& last = nodes_[node_of(previous)];
    if (previous == Origin::None || last.inputs != node.inputs || last.operands != node.operands) previous = add(node);
    warp.set_taint(op.result(0), lane, {low_bits(op.result_bits), previous});
  }
}

void Tracer::executed(Warp& warp, const Op& op, Mask lanes) {
  for (const Slot result : op.results()) {
    Origin previous = Origin::None;
    for (const int lane : LanesOf{lanes}) {
      const Actor actor = warp.actor(lane, op);
      const TraceNode node{.kind = op.source_count == 0 ? NodeKind::Given : NodeKind::Execute,
                           .steering = 2,
                           .actor = actor,
                           .inputs = {warp.taint(result, lane).origin, address_of(actor)},
                           .value = warp[result][lane] & low_bits(op.result_bits)};
      const TraceNode& last = nodes_[node_of(previous)];
      if (previous == Origin::None || last.inputs != node.inputs || last.value != node.value) previous = add(node);
      warp.set_taint(result, lane, {low_bits(op.result_bits), previous});
    }
  }
  addresses_ = {};
}

void Tracer::loaded(Actor actor, const Location& at, Datum& into) {
  launches_.back().addresses[actor.site] = at.at;
  for (int first = 0; first < at.spot.bytes; first += kChunkBytes) {
    const int size = std::min(at.spot.bytes, kChunkBytes);
    Origin load = Origin::None;
    for (int byte = first; byte < first + size; ++byte) {
      if (const auto written = stores_.find(at.at + byte); written != stores_.end()) {
        into.taint(byte, {0xFF, written->second});
        continue;
      }
      if (load == Origin::None) {
        load = add({.kind = NodeKind::Load,
                    .size = static_cast<std::uint8_t>(size),
                    .steering = 1,
                    .actor = actor,
                    .inputs = {address_of(actor)},
                    .value = into.value(first, size),
                    .operands = {at.at + first}});
      }
      into.taint(byte, {0xFF, piece_of(load, byte - first)});
    }
  }
}

void Tracer::stored(Actor actor, const Location& at, const Datum& datum) {
  launches_.back().addresses[actor.site] = at.at;
  const auto condition = last_conditions_.find({actor.block, actor.thread});
  for (int first = 0; first < at.spot.bytes; first += kChunkBytes) {
    const int size = std::min(at.spot.bytes, kChunkBytes);
    const Origin store = add({.kind = NodeKind::Store,
                              .size = static_cast<std::uint8_t>(size),
                              .steering = 2,
                              .actor = actor,
                              .inputs = {assemble(datum, first, size).origin, address_of(actor)},
                              .last_condition = condition != last_conditions_.end() ? condition->second : Origin::None,
                              .value = datum.value(first, size),
                              .operands = {at.at + first}});
    for (int byte = 0; byte < size; ++byte) stores_[at.at + first + byte] = piece_of(store, byte);
  }
}

Taint Tracer::assemble(const Datum& datum, int first, int count) {
  Origin whole = Origin::None;
  for (int at = 0, size = 1; at < count; at += size) {
    const Origin origin = datum.taint_of(first + at).origin;
    const auto continues = [&] {
      const Origin next = datum.taint_of(first + at + size).origin;
      return byte_of(origin) ? next == piece_of(origin, *byte_of(origin) + size) : next == origin;
    };
    for (size = 1; at + size < count && continues();) ++size;
    if (origin == Origin::None) continue;
    whole = add({.kind = NodeKind::Bytes,
                 .at = static_cast<std::uint8_t>(at),
                 .size = static_cast<std::uint8_t>(size),
                 .inputs = {origin, whole}});
  }
  return {whole == Origin::None ? 0 : low_bits(std::uint64_t{8} * count), whole};
}

void Tracer::split(Datum& datum, int element_bytes) {
  for (const int byte : LanesOf{datum.tainted})
    datum.origins[byte] = piece_of(datum.origins[byte], byte % element_bytes);
}

}  // namespace tile_verify::ptx
