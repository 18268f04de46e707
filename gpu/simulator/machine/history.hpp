// What memory remembers of its accesses: enough to find a rival for any later one.
#pragma once

#include "machine/clock.hpp"

namespace tile_verify::ptx {

struct Writes {
  Stamp latest;
  Stamp other;  // One that is unordered with the latest, or else the one that it overwrote.

  // Returns an earlier write that races with this one, if there is any. Equal writes do not, nor do two atomics.
  template <class Unordered>
  Stamp record(Stamp write, bool changes_value, const Unordered& unordered) {
    const bool latest_is_open = unordered(latest);
    const bool other_is_open = unordered(other);
    const auto clashes = [&](Stamp earlier) {
      return earlier.atomic || write.atomic ? earlier.atomic != write.atomic : changes_value || earlier.overwritten;
    };
    const Stamp rival = latest_is_open && clashes(latest) ? latest : other_is_open && clashes(other) ? other : Stamp{};
    const bool other_matters = other_is_open && (other.warp() != write.warp() || !latest_is_open);
    if (!other_matters && (latest_is_open || changes_value)) other = latest;
    if (changes_value) other.overwritten = true;
    latest = write;
    return rival;
  }
};

// Under block-wide and warp-wide barriers, if any read is unordered with a write then one of these three is.
struct Reads {
  Stamp latest;
  Stamp other_lane;
  Stamp other_warp;

  void record(Stamp read) {
    if (latest.thread != read.thread) (latest.warp() == read.warp() ? other_lane : other_warp) = latest;
    latest = read;
  }
};

// A cell for each piece of a memory. A page's pieces are as wide as its narrowest access so far.
template <class Cell>
class Shadow {
 public:
  struct Cells {
    std::span<Cell> cells;
    int bytes;  // Of each.
  };

  // `size` is a power of two that divides `offset`.
  [[gnu::always_inline]] Cells at(std::uint64_t offset, int size) {
    if (offset / kPageBytes >= pages_.size()) pages_.resize(offset / kPageBytes + 1);
    Page& page = pages_[offset / kPageBytes];
    const int shift = std::countr_zero(static_cast<unsigned>(size));
    if (shift < page.shift) page.refine(shift);
    return {{&page.cells[offset % kPageBytes >> page.shift], static_cast<std::size_t>(size >> page.shift)},
            1 << page.shift};
  }

 private:
  static constexpr int kPageShift = 10;
  static constexpr std::uint64_t kPageBytes = 1 << kPageShift;

  struct Page {
    int shift = kPageShift;
    std::vector<Cell> cells;

    [[gnu::noinline]] void refine(int finer) {
      std::vector<Cell> split(kPageBytes >> finer);
      for (std::size_t i = 0; i < split.size() && !cells.empty(); ++i) split[i] = cells[i >> (shift - finer)];
      cells = std::move(split);
      shift = finer;
    }
  };

  std::vector<Page> pages_;
};

}  // namespace tile_verify::ptx
