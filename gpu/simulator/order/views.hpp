// What the threads of one warp know to have happened, and how barriers, fences and strong accesses add to it.
#pragma once

#include "order/clock.hpp"

namespace tile_verify::ptx {

inline constexpr std::array kScopes{Scope::Block, Scope::Cluster, Scope::Gpu};

template <class T>
struct ByScope : std::array<T, kScopes.size()> {
  T& operator()(Scope scope) { return (*this)[static_cast<std::size_t>(scope) - 1]; }
  const T& operator()(Scope scope) const { return (*this)[static_cast<std::size_t>(scope) - 1]; }
};

// A barrier passes every part on. The PTX ISA wants a fence and its strong access in one thread, but
// `__threadfence(); __syncthreads(); if (leader) atomicAdd(...)` is how CUDA programs publish a block's work.
struct View {
  Knowledge knows;
  ByScope<Knowledge> fenced;    // What a strong write would now release.
  ByScope<Knowledge> observed;  // What a fence would now acquire.
  Knowledge proxied;            // What a fence.proxy.async has covered.

  View& operator|=(const View& other);
};

// The part of a block that its warps' views rest on.
struct BlockOrder {
  BlockId id = 0;
  Time floor = 0;             // That of its last whole barrier.
  bool has_released = false;  // To another block.
};

class Views {
 public:
  explicit Views(Clock& clock) : clock_(clock) {}
  void start(BlockOrder& block, std::uint32_t warp);

  Viewpoint viewpoint(int lane) const;  // Good until these views next change.
  void learn(Mask lanes, const Knowledge& news);
  // Each lane learns of what the copier did for that lane alone, before this time.
  void learn_own(Mask lanes, BlockId copier, Time before);

  // A barrier is an arrival by each party, and then a departure with all that they brought.
  View arrive(Mask lanes);
  void depart(Mask lanes, const View& brought);
  // The same, more cheaply, where every thread of a warp or block takes part. For a block, the caller moves its floor.
  void synchronize_warp();
  void add_to(View& common) const;
  void reset_to(const View& common);

  // A shuffle or a vote orders none of its lanes' own accesses, but passes on what they acquired from others. In
  // cooperative groups one lane acquires for its warp, and tells the rest by a shuffle.
  void share_acquired(Mask lanes) {
    if (!groups_.empty() && (lanes & ~groups_[0].lanes) != 0) pool_acquired(lanes);
  }

  // The two sides of an mbarrier or a cluster's barrier. A relaxed one needs a fence, as a strong access does.
  View offer(Mask lanes, Order order);
  void accept(Mask lanes, const View& brought, Order order);
  void acquire(Mask lanes, const View& brought);

  void fence_proxy(Mask lanes);
  const Knowledge* proxied(int lane) const;

  void fence(Mask lanes, Order order);
  ByScope<Knowledge> release(int lane, Order order);  // What a strong write passes on.
  void observe(int lane, const ByScope<Knowledge>& released, Order order);

 private:
  // Lanes that have one view.
  struct Group {
    Mask lanes = 0;
    View view;
    ByScope<Time> fence_times{};  // A lane's fence covers its own accesses, and not those of the group's others.
    Time copies_done = 0;         // Likewise for its copies.
  };

  void pool_acquired(Mask lanes);
  const Group* group_of(int lane) const;
  template <class Change>
  void change(Mask lanes, const Change& apply);
  Knowledge own(Mask lanes, Time before) const { return Knowledge::of_lanes(block_->id, warp_, lanes, before); }
  Knowledge floors() const;
  Knowledge known_to(const Group& group, Mask lanes) const;
  View shared_view(const Group& group, Mask lanes) const;

  Clock& clock_;
  BlockOrder* block_ = nullptr;
  std::uint32_t warp_ = 0;
  Time warp_floor_ = 0;
  BlockId copier_ = 0;
  std::vector<Group> groups_;  // Most lanes are in none: they know only what the floors say.
};

}  // namespace tile_verify::ptx
