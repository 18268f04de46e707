#include "machine/races.hpp"

#include "machine/warp.hpp"

namespace tile_verify::ptx {
namespace {

// Past this many, a write that races with an earlier read is a fault whatever became of the value.
constexpr std::size_t kMostForeseen = 1 << 18;

int words_in(const Location& at) { return (at.spot.bytes + kWordBytes - 1) / kWordBytes; }

Stamp stamp_of(const Clock& clock, Actor actor, const Location& at, const Manner& manner, AccessKind kind) {
  const Order order = manner.order;
  return {.block = manner.copier.value_or(actor.block),
          .time = clock.now(),
          .lanes = lane_bit(static_cast<int>(actor.thread % kWarpSize)),
          .site = actor.site,
          .warp = actor.thread / kWarpSize,
          .bytes = static_cast<std::uint32_t>(low_bits(std::min(at.spot.bytes, kWordBytes)) << at.at % kWordBytes),
          .kind = kind,
          .scope = order.scope,
          .observes = order.scope != Scope::None && kind != AccessKind::Write && !order.is_blind};
}

// Suspect bits equal no known ones.
std::uint32_t word_of(const Datum& datum, const Location& at, int word) {
  const int size = std::min(at.spot.bytes, kWordBytes);
  const bool is_suspect = (datum.tainted >> word * kWordBytes & low_bits(size)) != 0;
  const std::uint64_t bits = datum.value(word * kWordBytes, size) ^ (is_suspect ? 0xA5C3965A : 0);
  return static_cast<std::uint32_t>(bits << at.at % kWordBytes * 8);
}

}  // namespace

void add_suspicion(Datum& datum, std::uint32_t bytes, Origin origin, Findings& findings) {
  for (const int byte : LanesOf{bytes}) datum.taint(byte, {0xFF, findings.merge(origin, datum.taint_of(byte).origin)});
}

Races::Races(const Clock& clock, Scope reach)
    : clock_(clock), is_shared_(reach != Scope::Gpu), history_(clock, reach), releases_(clock) {}

void Races::start(std::uint64_t memory) {
  memory_ = memory;
  history_.clear();
  releases_.clear();
}

FaultKind Races::kind_of(const Stamp& access, const Stamp& rival) const {
  if (is_shared_) return clock_.is_copier(rival.block) ? FaultKind::StageNotAwaited : FaultKind::SharedRace;
  const bool both_write = access.kind != AccessKind::Read && rival.kind != AccessKind::Read;
  return both_write ? FaultKind::OutputRace : FaultKind::GlobalRace;
}

Rival Races::rival_of(const Stamp& access, const Stamp& rival) const {
  const auto verb = [&]() -> std::string_view {
    if (clock_.is_copier(rival.block) && rival.kind == AccessKind::Read) {
      return "has an asynchronous read there, and no wait for that comes before this access";
    }
    if (clock_.is_copier(access.block) && access.kind == AccessKind::Read && rival.time > access.time) {
      return "overwrites it, and no wait for this read comes before that";
    }
    if (clock_.is_copier(rival.block)) return "copies there, and no wait for the copy comes before this access";
    if (access.scope != Scope::None && rival.scope != Scope::None) {
      return "also accesses it, and the scope of one of the two leaves out the other thread";
    }
    if (rival.kind == AccessKind::Read) {
      return is_shared_ ? "read there, with no barrier between" : "read there, and nothing orders the two";
    }
    if (access.kind == AccessKind::Read) {
      return is_shared_ ? "wrote there, with no barrier between" : "wrote there, and nothing orders the two";
    }
    if (access.kind != rival.kind) return "also wrote there, and only one of the two is atomic";
    return is_shared_ ? "wrote another value there, with no barrier between" : "wrote a different value there";
  };
  return {{clock_.owner_of(rival.block), rival.thread(), rival.site}, verb()};
}

void Races::acquire(Warp& warp, Actor actor, const Location& at, Order order) {
  if (order.scope == Scope::None || order.is_blind) return;
  if (const auto released = releases_.seen_by(at.at, actor.block)) {
    warp.views.observe(static_cast<int>(actor.thread % kWarpSize), *released, order);
    warp.machine.has_handed_over = true;
  }
}

std::optional<Stamp> Races::later_write(const Warp& warp, std::uint64_t word, const Stamp& read) const {
  const Foresight& foresight = warp.machine.lessons.foresight;
  const auto found = foresight.is_complete ? foresight.writes.find({memory_, word}) : foresight.writes.end();
  if (found == foresight.writes.end()) return std::nullopt;
  const auto& writes = found->second;
  const auto later = std::ranges::upper_bound(writes, warp.machine.warp_instructions, {}, &Foresight::Write::step);
  for (const Foresight::Write& write : std::span(later, writes.end())) {
    Viewpoint from = write.from;
    from.knows = &write.knows;
    if (conflict(clock_, read, write.stamp) && from.unordered(read.block, read.warp, read.lanes, read.time) != 0) {
      return write.stamp;
    }
  }
  return std::nullopt;
}

// Returns whether the reads that this write races with are, or will be, judged on their own.
bool Races::foresee(Warp& warp, std::uint64_t word, const Stamp& write, const Viewpoint& from) const {
  Foresight& foresight = warp.machine.lessons.foresight;
  const std::uint64_t step = warp.machine.warp_instructions;
  if (foresight.is_complete) {
    const auto found = foresight.writes.find({memory_, word});
    return found != foresight.writes.end() && step <= found->second.back().step;
  }
  // A compare-and-swap races with every seed, in a kernel that is right.
  if (foresight.count < kMostForeseen || write.kind == AccessKind::Update) {
    // The next run looks ahead to it before its copier exists. No wait for that copy would mend the race, either.
    Stamp owned = write;
    owned.block = clock_.owner_of(write.block);
    foresight.writes[{memory_, word}].push_back({step, owned, from, from.knows ? *from.knows : Knowledge{}});
    foresight.count += write.kind == AccessKind::Update ? 0 : 1;
  }
  return true;
}

void Races::read(Warp& warp, Actor actor, const Location& at, const Manner& manner, Cell* cells, Datum& into) {
  const Stamp read = stamp_of(clock_, actor, at, manner, AccessKind::Read);
  const Viewpoint from = warp.views.viewpoint(static_cast<int>(actor.thread % kWarpSize));
  Findings& findings = warp.machine.findings;
  Origin origin = Origin::None;
  for (int word = 0; word < words_in(at); ++word) {
    std::optional<Stamp> rival = history_.check_and_record(cells[word], read, from).write;
    if (!rival) rival = later_write(warp, at.at / kWordBytes + word, read);
    if (!rival) continue;
    if (origin == Origin::None)
      origin = findings.suspect_race(kind_of(read, *rival), actor, at.spot, rival_of(read, *rival));
    // Other writes may race for the word's other bytes.
    add_suspicion(into, read.bytes >> at.at % kWordBytes << word * kWordBytes, origin, findings);
  }
  acquire(warp, actor, at, manner.order);
}

void Races::write(Warp& warp, Actor actor, const Location& at, const Manner& manner, Cell* cells, const Datum& datum) {
  const int lane = static_cast<int>(actor.thread % kWarpSize);
  Stamp write = stamp_of(clock_, actor, at, manner, manner.is_update ? AccessKind::Update : AccessKind::Write);
  const Viewpoint from = warp.views.viewpoint(lane);
  std::optional<Stamp> rival;
  for (int word = 0; word < words_in(at); ++word) {
    write.value = word_of(datum, at, word);
    const Rivals rivals = history_.check_and_record(cells[word], write, from);
    // Triton lets every lane that holds a value store it, and after a reduction they differ by a rounding.
    const bool is_replica = rivals.write && is_shared_ && warp.machine.program.is_tritons &&
                            clock_.agent_of(write.block) != Agent::BulkCopy && rivals.write->site == write.site &&
                            rivals.write->time >= from.block_floor;
    if (rivals.write && !is_replica) rival = rivals.write;
    if (rivals.read && !foresee(warp, at.at / kWordBytes + word, write, from) && !rival) rival = rivals.read;
  }
  if (rival) warp.machine.findings.report_race(kind_of(write, *rival), actor, at.spot, rival_of(write, *rival));
  if (manner.is_update) {
    acquire(warp, actor, at, manner.order);
  } else {
    releases_.overwrite(at.at, at.spot.bytes);
  }
  if (write.scope != Scope::None) releases_.add(at.at, actor.block, warp.views.release(lane, manner.order));
}

}  // namespace tile_verify::ptx
