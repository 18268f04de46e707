#include "vector/shuffles.hpp"

#include <algorithm>
#include <limits>

namespace tile_verify::vectorised {
namespace {

// Where each byte of half a group comes from.
using HalfGroup = std::array<Index, kWindowBytes>;

// The bytes of a period's codes, in the order wanted. Those past the end repeat the last.
class WantedBytes {
 public:
  explicit WantedBytes(const Period& period)
      : period_(period), width_log_(period.code_bits / 16), last_((std::ssize(period.offsets) << width_log_) - 1) {}

  std::size_t groups() const { return static_cast<std::size_t>(last_ / kGroupBytes + 1); }

  // A window costs as much as copying two codes singly.
  std::size_t most_windows() const { return std::min<std::size_t>(kMaxWindows, kWindowBytes / 2 >> width_log_); }

  Index bit_of(Index wanted) const {
    wanted = std::min(wanted, last_);
    return period_.phase + period_.offsets[wanted >> width_log_] + 8 * (wanted & ((1 << width_log_) - 1));
  }

  std::uint8_t mask_at(Index bit) const { return ((1U << std::min(period_.code_bits, 8)) - 1) << (bit & 7); }

 private:
  Period period_;
  int width_log_;  // Of a code's bytes: 0, 1 or 2.
  Index last_;
};

// Covers the bytes with windows, the lowest first. Returns how many it took; more than `most` on failure.
std::size_t cover_with_windows(const HalfGroup& bytes, std::size_t most, std::size_t half, ShuffleGroup& group) {
  constexpr Index kNone = std::numeric_limits<Index>::max();
  Index start = std::ranges::min(bytes);
  for (auto& starts : group.window_starts) starts[half] = start;
  for (std::size_t window = 0; window < most; ++window) {
    Index next = kNone;
    for (std::size_t i = 0; i < bytes.size(); ++i) {
      const auto pick = static_cast<std::uint64_t>(bytes[i] - start);
      group.picks[window][half * kWindowBytes + i] = pick < kWindowBytes ? pick : kNotFromThisWindow;
      next = std::min(next, bytes[i] >= start + kWindowBytes ? bytes[i] : kNone);
    }
    group.window_starts[window][half] = start;
    if (next == kNone) return window + 1;
    start = next;
  }
  return most + 1;
}

Shuffles picking(const Kernels& kernels, const WantedBytes wanted, int code_bits) {
  std::vector<ShuffleGroup> groups(wanted.groups());
  std::size_t windows = 1;
  Index next = 0;
  for (ShuffleGroup& group : groups) {
    for (auto& picks : group.picks) picks.fill(kNotFromThisWindow);
    for (std::size_t half = 0; half < 2; ++half) {
      HalfGroup bytes;
      for (std::size_t i = 0; i < bytes.size(); ++i) {
        const Index bit = wanted.bit_of(next++);
        bytes[i] = bit >> 3;
        group.field_masks[half * kWindowBytes + i] = wanted.mask_at(bit);
      }
      windows = std::max(windows, cover_with_windows(bytes, wanted.most_windows(), half, group));
      if (windows > wanted.most_windows()) return {};
    }
  }
  return {std::move(groups), kernels.shuffle_for(windows, code_bits)};
}

Shuffles shifting(const Kernels& kernels, const WantedBytes wanted) {
  std::vector<ShuffleGroup> groups(wanted.groups());
  Index next = 0;
  for (ShuffleGroup& group : groups) {
    for (std::size_t half = 0; half < 2; ++half, next += kWindowBytes) {
      const Index bit = wanted.bit_of(next);
      for (auto& starts : group.window_starts) starts[half] = bit >> 3;
      std::fill_n(&group.field_masks[half * kWindowBytes], kWindowBytes, wanted.mask_at(bit));
    }
  }
  return {std::move(groups), kernels.shift};
}

}  // namespace

Shuffles shuffles_for(const Kernels& kernels, const Period& period, Digit finest) {
  const int width = std::max(period.code_bits, 8);
  const bool in_order = finest.stride * period.code_bits == width && finest.extent * (width / 8) % kWindowBytes == 0;
  return in_order ? shifting(kernels, WantedBytes(period)) : picking(kernels, WantedBytes(period), period.code_bits);
}

}  // namespace tile_verify::vectorised
