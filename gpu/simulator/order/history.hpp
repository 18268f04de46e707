// The accesses to each word of a memory that a later one could still race with.
#pragma once

#include "order/clock.hpp"

#include <optional>

namespace tile_verify::ptx {

inline constexpr int kWordBytes = 4;

enum class AccessKind : std::uint8_t { Read, Write, Update };

// One instruction's access to one word, by some lanes of a warp.
struct Stamp {
  BlockId block = 0;
  Time time = 0;
  Mask lanes = 0;
  std::uint32_t value = 0;  // What a write left there.
  std::uint32_t site : kSiteBits = 0;
  std::uint32_t warp : 5 = 0;
  std::uint32_t bytes : kWordBytes = 0;
  AccessKind kind = AccessKind::Read;
  Scope scope = Scope::None;
  bool observes = false;  // A strong read whose value is used: the writes that it saw come before what follows it.

  std::uint32_t thread() const { return warp * kWarpSize + first_lane(lanes); }
};

// Whether two accesses to one word may not be left unordered.
bool conflict(const Clock& clock, const Stamp& a, const Stamp& b);

// The heads of a word's lists, each with its newest access first.
struct Cell {
  std::uint32_t writes = 0;
  std::uint32_t reads = 0;
  std::uint32_t strong : 31 = 0;
  std::uint32_t has_narrow_scope : 1 = 0;

  bool empty() const { return (writes | reads | strong) == 0; }
};

// Earlier accesses that race with one, each cut down to the lanes that do.
struct Rivals {
  std::optional<Stamp> write;
  std::optional<Stamp> read;
};

class History {
 public:
  // Strong accesses at the scope `reach` or wider include every thread that can reach this memory.
  History(const Clock& clock, Scope reach) : clock_(clock), reach_(reach) {}

  Rivals check_and_record(Cell& cell, const Stamp& access, const Viewpoint& from);
  void record(Cell& cell, const Stamp& access);  // One that is known to race with nothing so far.

  // Drops what happens before this viewpoint, which must be every thread's.
  void forget(Cell& cell, const Viewpoint& from);
  void clear();  // The caller clears its cells.

 private:
  struct Node {
    Stamp stamp;
    std::uint32_t next = 0;
    std::uint16_t pushes_before_pruning = 0;
    bool is_overwritten = false;  // By a write of other bits that it happens before.
  };

  Mask racing_lanes(const Stamp& earlier, const Stamp& access, const Viewpoint& from) const;
  void check_reads(const Cell& cell, const Stamp& access, const Viewpoint& from, Rivals& rivals) const;
  void check_strong(const Cell& cell, const Stamp& access, const Viewpoint& from, Rivals& rivals) const;
  void check_writes(const Cell& cell, const Stamp& access, const Viewpoint& from, Rivals& rivals) const;
  void replace_writes(Cell& cell, const Stamp& write, const Viewpoint& from);
  std::uint32_t pushed(std::uint32_t head, const Stamp& access);
  void prune(std::uint32_t head);
  template <class Keep>
  std::uint32_t filtered(std::uint32_t head, const Keep& keep);

  const Clock& clock_;
  Scope reach_;
  std::vector<Node> nodes_{1};  // The first is no node.
  std::uint32_t free_ = 0;
};

}  // namespace tile_verify::ptx
