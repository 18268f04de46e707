#include "machine/memories.hpp"

namespace tile_verify::ptx {
namespace {

constexpr std::string_view kStillCopying = "is copying there, and has not waited for its copy";

}  // namespace

SharedMemory::SharedMemory(const Program& program, std::uint32_t dynamic_bytes, const Clock& clock, Findings& findings)
    : program_(program), clock_(clock), findings_(findings), segments_(program.shared) {
  segments_[0].storage = aligned_up(program.shared_bytes, kWidestAccess);
  segments_[0].size = dynamic_bytes;
  bytes_.resize(segments_[0].storage + dynamic_bytes);
}

void SharedMemory::report_read(Actor reader, const Spot& spot, const Cell& cell) {
  const Writes& writes = cell.writes;
  if (cell.copies_in_flight != 0) {
    return findings_.report_race(FaultKind::StageNotAwaited, reader, spot, writes.latest, kStillCopying);
  }
  const Stamp rival = clock_.unordered(writes.latest, reader.thread) ? writes.latest : writes.other;
  if (program_.sites[rival.site].opcode.starts_with("cp.")) {
    return findings_.report_race(FaultKind::StageNotAwaited, reader, spot, rival,
                                 "copied there, and no barrier lies between its wait and this read");
  }
  findings_.report_race(FaultKind::SharedRace, reader, spot, rival, "wrote there, with no barrier between");
}

void SharedMemory::peek(Actor actor, const Location& at, Datum& into) {
  copy_access(into.bytes.data(), &bytes_[at.storage], at.spot.bytes);
  const auto [cells, width] = shadow_.at(at.storage, at.spot.bytes);
  Origin unwritten = Origin::None;
  int byte = 0;
  for (const Cell& cell : cells) {
    if (clock_.in_this_block(cell.writes.latest)) {
      for (int i = byte; !origins_.empty() && i < byte + width; ++i) into.taint(i, origins_[at.storage + i]);
    } else {
      if (unwritten == Origin::None) {
        unwritten = findings_.suspect(FaultKind::UninitializedRead, actor, at.spot, "nothing had written there");
      }
      into.make_unknown(byte, width, unwritten);
    }
    byte += width;
  }
}

void SharedMemory::read(Actor actor, const Location& at, Datum& into) {
  const Cell* racing = nullptr;
  for (Cell& cell : shadow_.at(at.storage, at.spot.bytes).cells) {
    cell.reads.record(clock_.stamp(actor));
    if (clock_.in_this_block(cell.writes.latest) && is_unsettled(cell, actor)) racing = &cell;
  }
  if (racing) report_read(actor, at.spot, *racing);
  peek(actor, at, into);
}

Stamp SharedMemory::rival_read(const Reads& reads, Actor writer) const {
  for (const Stamp read : {reads.other_warp, reads.other_lane, reads.latest}) {
    if (clock_.unordered(read, writer.thread)) return read;
  }
  return {};
}

void SharedMemory::write(Actor actor, const Location& at, const Datum& datum, WriteKind kind) {
  const Stamp write = clock_.stamp(actor, kind == WriteKind::Atomic);
  const auto unordered = [&](Stamp earlier) { return clock_.unordered(earlier, actor.thread); };
  const auto [cells, width] = shadow_.at(at.storage, at.spot.bytes);
  Stamp copier;
  Stamp writer;
  Stamp reader;
  int byte = 0;
  for (Cell& cell : cells) {
    const bool changes = accesses_differ(&bytes_[at.storage + byte], &datum.bytes[byte], width);
    if (!clock_.in_this_block(cell.writes.latest)) cell.copies_in_flight = 0;
    if (cell.copies_in_flight != 0 && changes) copier = cell.writes.latest;
    if (const Stamp found = rival_read(cell.reads, actor)) reader = found;
    if (const Stamp found = cell.writes.record(write, changes, unordered)) writer = found;
    if (kind == WriteKind::Async) ++cell.copies_in_flight;
    byte += width;
  }
  copy_access(&bytes_[at.storage], datum.bytes.data(), at.spot.bytes);
  if (datum.tainted != 0) origins_.resize(bytes_.size());
  for (int i = 0; !origins_.empty() && i < at.spot.bytes; ++i) origins_[at.storage + i] = datum.origin_of(i);

  if (copier) {
    findings_.report_race(FaultKind::StageNotAwaited, actor, at.spot, copier, kStillCopying);
  } else if (writer) {
    findings_.report_race(FaultKind::SharedRace, actor, at.spot, writer,
                          "wrote another value there, with no barrier between");
  } else if (reader) {
    findings_.report_race(FaultKind::SharedRace, actor, at.spot, reader, "read there, with no barrier between");
  }
}

void SharedMemory::await(Actor copier, const Location& at) {
  const auto unordered = [&](Stamp earlier) { return clock_.unordered(earlier, copier.thread); };
  for (Cell& cell : shadow_.at(at.storage, at.spot.bytes).cells) {
    cell.writes.record(clock_.stamp(copier), false, unordered);
    --cell.copies_in_flight;
  }
}

}  // namespace tile_verify::ptx
