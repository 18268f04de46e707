// One block's shared memory. Between barriers most bytes are only read, or written once, so a warp's access is only
// logged. The log is spread over the words' histories when two accesses might meet.
#pragma once

#include "decode/addresses.hpp"
#include "machine/races.hpp"

namespace tile_verify::ptx {

struct Machine;

using Offsets = std::array<std::uint32_t, kWarpSize>;

// One weak access by each of some lanes.
struct WarpAccess {
  WarpAccess(Mask active, int bytes_each) : lanes(active), size(bytes_each) {}

  Offsets at;  // Shared addresses, which become places in the block's bytes once they are found sound.
  Mask lanes;
  int size;
};

class SharedMemory {
 public:
  explicit SharedMemory(Machine& machine);
  void start(BlockId block);
  void pass_barrier(const Viewpoint& everyones);

  Location locate(std::uint64_t address, int size) const;
  void read(Warp& warp, Actor actor, const Location& at, const Manner& manner, Datum& into);
  void write(Warp& warp, Actor actor, const Location& at, const Manner& manner, const Datum& datum);

  // These admit the usual access: sound, of bits that nobody suspects, and far from any race. The caller then moves the
  // bytes. Otherwise they change nothing, and each lane needs a closer look.
  bool try_read(Actor first, WarpAccess& access);
  bool try_write(Actor first, WarpAccess& access, std::optional<BlockId> copier = {});
  std::uint8_t* bytes() { return bytes_.data(); }

 private:
  using Set = ByteSet<std::vector<std::uint64_t>>;

  struct Extent {
    std::uint32_t begin = 0;
    std::uint32_t end = 0;
  };

  struct Logged {
    Stamp stamp;
    WarpAccess access;
  };

  std::optional<Extent> place(WarpAccess& access) const;
  void log(Actor first, const WarpAccess& access, AccessKind kind, BlockId block);
  void spread_log();
  Cell* cells_at(std::uint64_t at, int size);

  Machine& machine_;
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
  bool looks_ahead_ = false;
};

}  // namespace tile_verify::ptx
