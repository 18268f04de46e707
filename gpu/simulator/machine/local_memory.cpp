#include "machine/local_memory.hpp"

#include "machine/warp.hpp"

namespace tile_verify::ptx {

LocalMemory::LocalMemory(const Program& program)
    : variables_(program.locals),
      words_(std::make_unique_for_overwrite<Lanes[]>((program.local_bytes + 7) / 8)),
      unknown_(program.local_bytes) {}

void LocalMemory::clear() {
  std::ranges::fill(unknown_, kAllLanes);
  suspect_.clear();
}

Location LocalMemory::locate(std::uint64_t address, int size) const {
  const std::uint64_t index = address >> kSegmentShift;
  if (index >= variables_.size()) return {{.offset = static_cast<std::int64_t>(address), .bytes = size}};
  const std::uint64_t offset = address - segment_address(index);
  return {{"local", {}, static_cast<std::int64_t>(offset), size, variables_[index].size},
          variables_[index].storage + offset};
}

void LocalMemory::read(Warp& warp, Actor actor, const Location& at, const Manner& /*manner*/, Datum& into) {
  const int lane = static_cast<int>(actor.thread % kWarpSize);
  Origin unwritten = Origin::None;
  for (int i = 0; i < at.spot.bytes; ++i) {
    const std::uint64_t storage = at.at + i;
    into.bytes[i] = byte_at(storage, lane);
    if ((unknown_[storage] & lane_bit(lane)) == 0) continue;
    if (!suspect_.empty() && (suspect_[storage] & lane_bit(lane)) != 0) {
      const ByteTaint taint = taints_[storage * kWarpSize + lane];
      into.taint(i, {taint.bits, taint.origin});
      continue;
    }
    if (unwritten == Origin::None) {
      unwritten =
          warp.machine.findings.suspect(FaultKind::UninitializedRead, actor, at.spot, "nothing had written there");
    }
    into.make_unknown(i, {0xFF, unwritten}, warp.machine.garbage());
  }
}

void LocalMemory::write(Warp& /*warp*/, Actor actor, const Location& at, const Manner& /*manner*/, const Datum& datum) {
  const int lane = static_cast<int>(actor.thread % kWarpSize);
  for (int i = 0; i < at.spot.bytes; ++i) byte_at(at.at + i, lane) = datum.bytes[i];
  make_known(at.at, at.spot.bytes, lane_bit(lane));
  if (datum.tainted == 0) return;
  suspect_.resize(unknown_.size());
  if (!taints_) taints_ = std::make_unique_for_overwrite<ByteTaint[]>(unknown_.size() * kWarpSize);
  for (const int byte : LanesOf{datum.tainted}) {
    unknown_[at.at + byte] |= lane_bit(lane);
    suspect_[at.at + byte] |= lane_bit(lane);
    taints_[(at.at + byte) * kWarpSize + lane] = {datum.origins[byte], datum.suspect_bits[byte]};
  }
}

}  // namespace tile_verify::ptx
