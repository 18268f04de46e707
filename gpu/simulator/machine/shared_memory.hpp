// One block's shared memory. Between barriers most bytes are only read, or written once, so a warp's access is only
// logged. The log is spread over the words' histories when two accesses might meet.
#pragma once

#include "decode/addresses.hpp"
#include "machine/async/proxy.hpp"
#include "machine/races.hpp"

namespace tile_verify::ptx {

struct Machine;

struct Extent {
  std::uint32_t begin = 0;
  std::uint32_t end = 0;
};

// One weak access by each of some lanes.
struct WarpAccess {
  WarpAccess(Mask active, int bytes_each) : lanes(active), size(bytes_each) {}

  Offsets at;  // Shared addresses, which become places in the block's bytes once they are found sound.
  Mask lanes;
  int size;
  Extent extent;  // Of all the lanes, once they are placed.
};

class SharedMemory {
 public:
  SharedMemory(Machine& machine, std::uint32_t rank);
  void start(BlockId block);
  void pass_barrier(const Viewpoint& everyones);

  std::uint64_t address_of(std::uint32_t offset) const;  // With the tag of the variable that lies there.
  Location locate(std::uint64_t address, int size) const;
  void read(Warp& warp, Actor actor, const Location& at, const Manner& manner, Datum& into);
  void write(Warp& warp, Actor actor, const Location& at, const Manner& manner, const Datum& datum);

  // These admit the usual access: sound, of bits that nobody suspects, and far from any race. The caller then moves the
  // bytes. Otherwise they change nothing, and each lane needs a closer look.
  bool try_read(const Views& views, Actor first, WarpAccess& access) {
    if (!place(access)) return false;
    const auto [begin, end] = access.extent;
    if (end - begin <= kWidestSpread && !unknown_.any_in(begin, end) && !written_.any_in(begin, end)) {
      read_.add(begin, end);
    } else if (!admit_lane_by_lane(views, first, access)) {
      return false;
    }
    log(first, access, AccessKind::Read);
    return true;
  }
  bool try_write(const Views& views, Actor first, WarpAccess& access, std::optional<BlockId> copier = {}) {
    first.block = copier.value_or(first.block);
    if (races_.has_releases() || !place(access) || !admit_write(views, first, access)) return false;
    log(first, access, AccessKind::Write);
    return true;
  }
  std::uint8_t* bytes() { return bytes_.data(); }

 private:
  using Set = ByteSet<std::vector<std::uint64_t>>;

  static constexpr std::size_t kLongestLog = 1 << 13;
  static constexpr std::uint32_t kWidestSpread = 2048;  // Lanes that lie further apart are tested one by one.

  struct Logged {
    Logged(const WarpAccess& made, Actor by, Time at, AccessKind of_kind)
        : access(made), first(by), time(at), kind(of_kind) {}

    WarpAccess access;
    Actor first;
    Time time;
    AccessKind kind;
  };

  // False unless every lane is aligned, and inside one variable.
  bool place(WarpAccess& access) {
    const std::uint32_t tag = access.at[first_lane(access.lanes)] >> kSharedTagShift;
    if (tag >= kSharedTags || looks_closely_) return false;
    const std::uint32_t base = shared_address(tag, 0);
    std::uint32_t low = ~0U;
    std::uint32_t high = 0;
    std::uint32_t any = 0;
    for_lanes(access.lanes, [&](int lane) {
      const std::uint32_t at = access.at[lane] -= base;
      low = std::min(low, at);
      high = std::max(high, at);
      any |= at;
    });
    const Extent variable = extents_[tag];
    if ((any & (access.size - 1)) != 0 || low < variable.begin || high >= variable.end) return false;
    access.extent = {low, high + access.size};
    if (log_.size() >= kLongestLog) spread_log();
    return access.extent.end <= variable.end;
  }
  void log(Actor first, const WarpAccess& access, AccessKind kind) {
    log_.emplace_back(access, first, clock_.now(), kind);
  }
  [[gnu::noinline]] bool admit_lane_by_lane(const Views& views, Actor first, const WarpAccess& access);
  [[gnu::noinline]] bool admit_write(const Views& views, Actor first, const WarpAccess& access);
  bool follows_logged(const Views& views, Actor first, const WarpAccess& access, AccessKind kind) const;
  [[gnu::noinline]] void spread_log();
  Cell* cells_at(std::uint64_t at, int size);

  Machine& machine_;
  const Clock& clock_;
  std::uint32_t rank_;
  std::vector<Segment> segments_;
  std::array<Extent, kSharedTags> extents_{};  // Of each tag's variable, where it has just one.
  Bytes bytes_;
  Set unknown_;                // Bytes with bits that are unwritten or suspect.
  std::vector<Taint> taints_;  // Of those; none for a byte that was never written. Empty until there is one.
  Set read_;                   // These two cover every access that a new one could race with.
  Set written_;
  std::vector<Logged> log_;
  std::vector<Cell> cells_;
  std::vector<std::uint32_t> used_cells_;
  Races races_;
  ProxyWatch proxy_;
  bool looks_closely_ = false;  // At every access.
};

}  // namespace tile_verify::ptx
