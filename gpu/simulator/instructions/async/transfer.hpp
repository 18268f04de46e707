// One thread's bulk copy to one target, a piece at a time.
#pragma once

#include "instructions/async/operands.hpp"

namespace tile_verify::ptx {

// A bulk or tensor copy's first sources. `variant` is a reduction's operation plus 1.
enum BulkSource : u8 { kBulkTarget, kBulkSource, kBulkBarrier, kBulkRanks, kBulkRest };

class BulkTransfer {
 public:
  // Without a barrier, it joins the thread's next bulk group.
  BulkTransfer(Warp& warp, const Op& op, int lane, Mbarrier* barrier);

  Warp& warp;
  const Op& op;
  const int lane;
  const Actor actor;

  void get(Place from, int size, Datum& into);
  void put(Place to, int size, const Datum& datum, Type element);
  void finish(std::uint64_t bytes);
  void require(bool holds, FaultKind kind, std::string_view cause) const {
    if (!holds) warp.machine.findings.end_launch(kind, actor, cause);
  }

 private:
  Mbarrier* barrier_;
  BlockId reader_;
  BlockId writer_;
};

// Each returns the bytes that its barrier counts.
std::uint64_t copy_run(BulkTransfer& transfer, Place to, Place from);
std::uint64_t copy_box(BulkTransfer& transfer, Place to, Place from);  // The place in global memory is a tensor map's.

}  // namespace tile_verify::ptx
