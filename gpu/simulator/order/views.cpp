#include "order/views.hpp"

#include <algorithm>

namespace tile_verify::ptx {
namespace {

bool is_blank(const View& view) {
  const auto is_set = [](const Knowledge& knowledge) { return static_cast<bool>(knowledge); };
  return !view.knows && !view.proxied && std::ranges::none_of(view.fenced, is_set) &&
         std::ranges::none_of(view.observed, is_set);
}

// This scope, and those inside it.
std::span<const Scope> within(Scope scope) { return std::span(kScopes).first(static_cast<std::size_t>(scope)); }

}  // namespace

View& View::operator|=(const View& other) {
  knows |= other.knows;
  proxied |= other.proxied;
  for (const Scope scope : kScopes) {
    fenced(scope) |= other.fenced(scope);
    observed(scope) |= other.observed(scope);
  }
  return *this;
}

void Views::start(BlockOrder& block, std::uint32_t warp) {
  block_ = &block;
  warp_ = warp;
  warp_floor_ = 0;
  groups_.clear();
}

const Views::Group* Views::group_of(int lane) const {
  for (const Group& group : groups_) {
    if ((group.lanes & lane_bit(lane)) != 0) return &group;
  }
  return nullptr;
}

template <class Change>
void Views::change(Mask lanes, const Change& apply) {
  for (std::size_t i = 0, count = groups_.size(); i < count; ++i) {
    const Mask inside = groups_[i].lanes & lanes;
    if (inside == 0) continue;
    if (const Mask outside = groups_[i].lanes & ~lanes) {
      groups_.push_back(groups_[i]);
      groups_.back().lanes = outside;
      groups_[i].lanes = inside;
    }
    apply(groups_[i]);
    lanes &= ~inside;
  }
  if (lanes != 0) apply(groups_.emplace_back(Group{lanes}));
}

Viewpoint Views::viewpoint(int lane) const {
  const Group* group = group_of(lane);
  Viewpoint from{block_->id, warp_, lane_bit(lane), block_->floor, warp_floor_, nullptr, copier_};
  if (group) {
    from.knows = &group->view.knows;
    from.copies_done = group->copies_done;
  }
  return from;
}

Knowledge Views::floors() const {
  return Knowledge::of_block(block_->id, block_->floor) | own(kAllLanes, warp_floor_ > block_->floor ? warp_floor_ : 0);
}

void Views::learn(Mask lanes, const Knowledge& news) {
  change(lanes, [&](Group& group) { group.view.knows |= news; });
}

void Views::learn_own(Mask lanes, BlockId copier, Time before) {
  copier_ = copier;
  change(lanes, [&](Group& group) { group.copies_done = before; });
}

// What these lanes of a group know between them.
Knowledge Views::known_to(const Group& group, Mask lanes) const {
  return group.view.knows | Knowledge::of_lanes(copier_, warp_, lanes, group.copies_done);
}

View Views::shared_view(const Group& group, Mask lanes) const {
  View view = group.view;
  view.knows = known_to(group, lanes);
  for (const Scope scope : kScopes) view.fenced(scope) |= own(lanes, group.fence_times(scope));
  return view;
}

View Views::arrive(Mask lanes) {
  View brought{floors() | own(lanes, clock_.tick())};
  for (const Group& group : groups_) {
    if ((group.lanes & lanes) != 0) brought |= shared_view(group, group.lanes & lanes);
  }
  return brought;
}

// Each of these lanes must have arrived, so that what was brought holds all of its own view.
void Views::depart(Mask lanes, const View& brought) {
  for (Group& group : groups_) group.lanes &= ~lanes;
  std::erase_if(groups_, [](const Group& group) { return group.lanes == 0; });
  groups_.push_back({lanes, brought});
}

void Views::add_to(View& common) const {
  for (const Group& group : groups_) common |= shared_view(group, group.lanes);
}

void Views::reset_to(const View& common) {
  groups_.clear();
  if (!is_blank(common)) groups_.push_back({kAllLanes, common});
}

void Views::synchronize_warp() {
  warp_floor_ = clock_.tick();
  if (groups_.empty()) return;
  View common;
  add_to(common);
  reset_to(common);
}

void Views::pool_acquired(Mask lanes) {
  View pooled;
  for (const Group& group : groups_) {
    if ((group.lanes & lanes) != 0) pooled |= {group.view.knows, {}, group.view.observed};
  }
  if (!is_blank(pooled)) change(lanes, [&](Group& group) { group.view |= pooled; });
}

View Views::offer(Mask lanes, Order order) {
  const View whole = arrive(lanes);
  return order.releases ? whole : View{.knows = whole.fenced(order.scope), .proxied = whole.proxied};
}

void Views::accept(Mask lanes, const View& brought, Order order) {
  if (order.acquires) return acquire(lanes, brought);
  View seen{.proxied = brought.proxied};
  seen.observed(Scope::Block) = brought.knows;
  acquire(lanes, seen);
}

void Views::acquire(Mask lanes, const View& brought) {
  change(lanes, [&](Group& group) { group.view |= brought; });
}

void Views::fence_proxy(Mask lanes) {
  const Knowledge past = floors() | own(lanes, clock_.tick());
  change(lanes, [&](Group& group) { group.view.proxied |= past | group.view.knows; });
}

const Knowledge* Views::proxied(int lane) const {
  const Group* group = group_of(lane);
  return group ? &group->view.proxied : nullptr;
}

void Views::fence(Mask lanes, Order order) {
  const Time now = clock_.tick();
  const Knowledge before = order.releases ? floors() : Knowledge{};
  change(lanes, [&](Group& group) {
    View& view = group.view;
    for (const Scope scope : within(order.acquires ? order.scope : Scope::None)) {
      view.knows |= std::exchange(view.observed(scope), {});
    }
    if (!order.releases) return;
    const Knowledge past = known_to(group, group.lanes) | before;
    for (const Scope scope : within(order.scope)) {
      view.fenced(scope) |= past;
      group.fence_times(scope) = now;
    }
  });
}

ByScope<Knowledge> Views::release(int lane, Order order) {
  const Group* group = group_of(lane);
  Knowledge past;
  if (order.releases)
    past = floors() | own(lane_bit(lane), clock_.tick()) | (group ? known_to(*group, lane_bit(lane)) : Knowledge{});
  ByScope<Knowledge> released;
  for (const Scope scope : within(order.scope)) {
    released(scope) = past;
    if (group) released(scope) |= group->view.fenced(scope) | own(lane_bit(lane), group->fence_times(scope));
    block_->has_released |= scope != Scope::Block && released(scope);
  }
  return released;
}

void Views::observe(int lane, const ByScope<Knowledge>& released, Order order) {
  change(lane_bit(lane), [&](Group& group) {
    for (const Scope scope : within(order.scope)) {
      (order.acquires ? group.view.knows : group.view.observed(scope)) |= released(scope);
    }
  });
}

}  // namespace tile_verify::ptx
