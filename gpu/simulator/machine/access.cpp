#include "machine/access.hpp"

#include "machine/cluster.hpp"
#include "trace/tracer.hpp"

namespace tile_verify::ptx {
namespace {

template <class Action>
[[gnu::always_inline]] inline auto with_memory(Warp& warp, Place place, const Action& action) {
  if (place.space == StateSpace::Shared) return action(owner_of(warp, place.address).shared);
  if (place.space == StateSpace::Local) return action(warp.local);
  return action(warp.machine.global);
}

void note_visit(Warp& warp, Actor actor, Place place, const Manner& manner) {
  if (place.space != StateSpace::Shared) return;
  const Block& owner = owner_of(warp, place.address);
  if (&owner != &warp.block()) owner.cluster.visit(owner, actor, manner.copier.value_or(actor.block));
}

bool is_aligned(Place place, int size) { return (place.address & (size - 1)) == 0; }

// Part of a word may lie inside a buffer, and be all that the kernel uses.
void read_bytewise(Warp& warp, Actor actor, Place place, int size, Datum& into) {
  const Spot spot = spot_of(warp, place, size);
  const Origin stray =
      spot.is_inside() ? Origin::None : warp.machine.findings.suspect(FaultKind::StrayRead, actor, spot, {});
  for (int i = 0; i < size; ++i) {
    Datum byte;
    byte.bytes[0] = 0;
    if (spot.holds(i)) read(warp, actor, place + i, 1, byte);
    into.bytes[i] = byte.bytes[0];
    into.taint(i, spot.holds(i) ? byte.taint_of(0) : Taint{0xFF, stray});
  }
}

void check_alignment(Warp& warp, Actor actor, Place place, int size) {
  if (!is_aligned(place, size)) warp.machine.findings.report(FaultKind::Misaligned, actor, spot_of(warp, place, size));
}

}  // namespace

Block& owner_of(const Warp& warp, std::uint64_t address) {
  const std::uint64_t rank = (address >> kRankShift) - 1;
  Cluster& cluster = warp.block().cluster;
  return rank < cluster.size() ? cluster.block(static_cast<std::uint32_t>(rank)) : warp.block();
}

Spot spot_of(Warp& warp, Place place, int size) {
  return with_memory(warp, place, [&](auto& memory) { return memory.locate(place.address, size).spot; });
}

void read(Warp& warp, Actor actor, Place place, int size, Datum& into, const Manner& manner) {
  const bool done = with_memory(warp, place, [&](auto& memory) {
    const Location at = memory.locate(place.address, size);
    if (!at.spot.is_inside() || !is_aligned(place, size)) return false;
    note_visit(warp, actor, place, manner);
    memory.read(warp, actor, at, manner, into);
    if (warp.machine.tracer && place.space == StateSpace::Global) warp.machine.tracer->loaded(actor, at, into);
    return true;
  });
  if (done) {
    if (manner.order.scope != Scope::None && !manner.order.is_blind) {
      warp.note_poll(place.address * 0xBF58476D1CE4E5B9 + into.value(0, std::min(size, 8)));
      warp.machine.may_contend = true;
    }
  } else if (manner.is_update) {
    into.bytes.fill(0);  // Its write is the fault.
  } else {
    check_alignment(warp, actor, place, size);
    read_bytewise(warp, actor, place, size, into);
  }
}

void read_prefix(Warp& warp, Actor actor, Place place, int size, int wanted, Datum& into) {
  if (wanted == size) return read(warp, actor, place, size, into);
  into.bytes.fill(0);
  if (wanted == 0) return;
  check_alignment(warp, actor, place, size);
  read_bytewise(warp, actor, place, wanted, into);
}

bool write(Warp& warp, Actor actor, Place place, int size, const Datum& datum, const Manner& manner) {
  if (!manner.is_update) ++warp.machine.stores;
  return with_memory(warp, place, [&](auto& memory) {
    const Location at = memory.locate(place.address, size);
    if (at.spot.is_inside() && is_aligned(place, size)) {
      note_visit(warp, actor, place, manner);
      memory.write(warp, actor, at, manner, datum);
      if (warp.machine.tracer && place.space == StateSpace::Global) warp.machine.tracer->stored(actor, at, datum);
      return true;
    }
    warp.machine.findings.report(at.spot.is_inside() ? FaultKind::Misaligned : FaultKind::StrayWrite, actor, at.spot);
    return false;
  });
}

}  // namespace tile_verify::ptx
