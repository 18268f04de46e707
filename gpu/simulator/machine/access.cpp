#include "machine/access.hpp"

namespace tile_verify::ptx {
namespace {

template <class Action>
[[gnu::always_inline]] inline auto with_memory(Warp& warp, StateSpace space, const Action& action) {
  if (space == StateSpace::Shared) return action(warp.machine.shared);
  if (space == StateSpace::Local) return action(warp.local);
  return action(warp.machine.global);
}

bool is_aligned(Place place, int size) { return (place.address & (size - 1)) == 0; }

Spot spot_of(Warp& warp, Place place, int size) {
  return with_memory(warp, place.space, [&](auto& memory) { return memory.locate(place.address, size).spot; });
}

// Part of a word may lie inside a buffer, and be all that the kernel uses.
void read_bytewise(Warp& warp, Actor actor, Place place, int size, Datum& into) {
  const Spot spot = spot_of(warp, place, size);
  const Origin stray =
      spot.is_inside() ? Origin::None : warp.machine.findings.suspect(FaultKind::StrayRead, actor, spot, {});
  for (int i = 0; i < size; ++i) {
    if (!spot.holds(i)) {
      into.make_unknown(i, 1, stray);
      continue;
    }
    Datum byte;
    read(warp, actor, place + i, 1, byte);
    into.bytes[i] = byte.bytes[0];
    into.taint(i, byte.origin_of(0));
  }
}

void check_alignment(Warp& warp, Actor actor, Place place, int size) {
  if (!is_aligned(place, size)) warp.machine.findings.report(FaultKind::Misaligned, actor, spot_of(warp, place, size));
}

}  // namespace

void read(Warp& warp, Actor actor, Place place, int size, Datum& into) {
  const bool done = with_memory(warp, place.space, [&](auto& memory) {
    const auto at = memory.locate(place.address, size);
    if (!at.spot.is_inside() || !is_aligned(place, size)) return false;
    memory.read(actor, at, into);
    return true;
  });
  if (done) return;
  check_alignment(warp, actor, place, size);
  read_bytewise(warp, actor, place, size, into);
}

void read_prefix(Warp& warp, Actor actor, Place place, int size, int wanted, Datum& into) {
  if (wanted == size) return read(warp, actor, place, size, into);
  into.bytes.fill(0);
  if (wanted == 0) return;
  check_alignment(warp, actor, place, size);
  read_bytewise(warp, actor, place, wanted, into);
}

bool write(Warp& warp, Actor actor, Place place, int size, const Datum& datum, WriteKind kind) {
  return with_memory(warp, place.space, [&](auto& memory) {
    const auto at = memory.locate(place.address, size);
    if (at.spot.is_inside() && is_aligned(place, size)) {
      memory.write(actor, at, datum, kind);
      return true;
    }
    warp.machine.findings.report(at.spot.is_inside() ? FaultKind::Misaligned : FaultKind::StrayWrite, actor, at.spot);
    return false;
  });
}

void read_for_update(Warp& warp, Actor actor, Place place, int size, Datum& into) {
  into.bytes.fill(0);
  if (!spot_of(warp, place, size).is_inside() || !is_aligned(place, size)) return;
  if (place.space != StateSpace::Shared) return read(warp, actor, place, size, into);
  warp.machine.shared.peek(actor, warp.machine.shared.locate(place.address, size), into);
}

}  // namespace tile_verify::ptx
