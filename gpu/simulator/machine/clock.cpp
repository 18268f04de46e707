#include "machine/clock.hpp"

#include <algorithm>

namespace tile_verify::ptx {
namespace {

void absorb(Knowledge& into, const Knowledge& from) {
  std::ranges::transform(into, from, into.begin(), [](Time a, Time b) { return std::max(a, b); });
}

}  // namespace

Time Clock::tick() {
  if (++now_ == 0) throw Unsupported("the launch has over 2^32 blocks and barriers");
  return now_;
}

std::uint64_t Clock::block_of(Stamp stamp) const {
  return std::ranges::upper_bound(block_starts_, stamp.time) - block_starts_.begin() - 1;
}

void Clock::start_block() {
  synchronize_block();
  block_start_ = block_starts_.emplace_back(now_);
}

void Clock::synchronize_lanes(std::uint32_t warp, Mask lanes) {
  lanes_.resize(std::max<std::size_t>(lanes_.size(), std::size_t{kWarpSize} * kWarpSize));
  const std::span<Knowledge> of_lane = std::span(lanes_).subspan(std::size_t{warp} * kWarpSize);
  Knowledge together{};
  tick();
  for (const int lane : LanesOf{lanes}) {
    absorb(together, of_lane[lane]);
    together[lane] = now_;
  }
  for (const int lane : LanesOf{lanes}) of_lane[lane] = together;
}

void Clock::publish(std::uint32_t warp, Knowledge& barrier) {
  absorb(barrier, warps_[warp]);
  barrier[warp] = tick();
}

void Clock::learn(std::uint32_t warp, const Knowledge& barrier) { absorb(warps_[warp], barrier); }

}  // namespace tile_verify::ptx
