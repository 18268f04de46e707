#include "machine/memories.hpp"

namespace tile_verify::ptx {

LocalMemory::LocalMemory(const Program& program, Findings& findings)
    : program_(program),
      findings_(findings),
      words_(std::make_unique_for_overwrite<Lanes[]>((program.local_bytes + 7) / 8)),
      unknown_(program.local_bytes) {}

void LocalMemory::clear() {
  if (!unknown_.empty()) std::memset(unknown_.data(), 0xFF, unknown_.size() * sizeof(Mask));
  suspect_.clear();
}

void LocalMemory::read(Actor actor, const Location& at, Datum& into) {
  const int lane = static_cast<int>(actor.thread % kWarpSize);
  Origin unwritten = Origin::None;
  for (int i = 0; i < at.spot.bytes; ++i) {
    const std::uint64_t storage = at.storage + i;
    into.bytes[i] = byte_at(storage, lane);
    if ((unknown_[storage] & lane_bit(lane)) == 0) continue;
    if (!suspect_.empty() && (suspect_[storage] & lane_bit(lane)) != 0) {
      into.taint(i, origins_[storage * kWarpSize + lane]);
      continue;
    }
    if (unwritten == Origin::None) {
      unwritten = findings_.suspect(FaultKind::UninitializedRead, actor, at.spot, "nothing had written there");
    }
    into.make_unknown(i, 1, unwritten);
  }
}

void LocalMemory::write(Actor actor, const Location& at, const Datum& datum, WriteKind /*kind*/) {
  const int lane = static_cast<int>(actor.thread % kWarpSize);
  for (int i = 0; i < at.spot.bytes; ++i) byte_at(at.storage + i, lane) = datum.bytes[i];
  make_known(at.storage, at.spot.bytes, lane_bit(lane));
  if (datum.tainted == 0) return;
  suspect_.resize(unknown_.size());
  if (!origins_) origins_ = std::make_unique_for_overwrite<Origin[]>(unknown_.size() * kWarpSize);
  for (const int byte : LanesOf{datum.tainted}) {
    unknown_[at.storage + byte] |= lane_bit(lane);
    suspect_[at.storage + byte] |= lane_bit(lane);
    origins_[(at.storage + byte) * kWarpSize + lane] = datum.origins[byte];
  }
}

}  // namespace tile_verify::ptx
