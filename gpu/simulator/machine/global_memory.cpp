#include "machine/global_memory.hpp"

#include "machine/warp.hpp"

namespace tile_verify::ptx {
namespace {

using simulator::Area;
using simulator::Footprint;
using simulator::Page;
using simulator::Touch;

// After this many fresh starts, every allocation that can be written is watched.
constexpr std::size_t kMostWatchedOneByOne = 6;

Touch touch_of(Order order, bool is_write) {
  if (order.scope == Scope::Gpu) return is_write ? Touch::StrongWrite : Touch::StrongRead;
  return is_write ? Touch::Write : Touch::Read;
}

std::uint32_t bytes_in(const PageSet& set, const Location& at) {
  return static_cast<std::uint32_t>(set[at.at % kPageBytes / kBytesAWord] >> at.at % kBytesAWord &
                                    low_bits(at.spot.bytes));
}

}  // namespace

GlobalMemory::GlobalMemory(Machine& machine)
    : machine_(machine), team_(machine.lessons.team), races_(machine.clock, Scope::Gpu) {}

std::unique_lock<std::mutex> GlobalMemory::lock_pages() const {
  return team_ ? std::unique_lock(team_->pages) : std::unique_lock<std::mutex>();
}

void GlobalMemory::save(Page& page) {
  const auto lock = lock_pages();
  (team_ ? team_->journal : machine_.lessons.journal).save(page);
}

Location GlobalMemory::locate(std::uint64_t address, int size) {
  const Area* area = machine_.device.memory.nearest(address, recent_);
  if (!area) return {{.offset = static_cast<std::int64_t>(address), .bytes = size}};
  return {{area->name, {}, static_cast<std::int64_t>(address - area->address), size, area->size, area}, address};
}

GlobalMemory::Visit& GlobalMemory::visit_of(Area& area, std::uint64_t address) {
  const auto [found, is_new] = visits_.try_emplace(std::max(address / kPageBytes * kPageBytes, area.address));
  Visit& visit = found->second;
  if (!is_new) return visit;
  const auto lock = lock_pages();
  Page& page = area.page_at(address);
  visit.area = &area;
  visit.page = &page;
  const std::set<const Area*>& watched = machine_.lessons.watched;
  if (!area.read_only && (watched.contains(&area) || watched.size() >= kMostWatchedOneByOne)) {
    visit.cells.resize((page.end + kWordBytes - 1) / kWordBytes);
  }
  for (const Footprint& earlier : page.footprints) {
    if (!machine_.device.streams.precedes_current(*earlier.work)) visit.rivals.push_back(&earlier);
  }
  return visit;
}

bool GlobalMemory::open(Window& window, std::uint64_t address) {
  Area* area = machine_.device.memory.nearest(address, recent_);
  if (!area || !area->holds(address, 1)) return false;
  if (area->flat) {
    window = {area->address, area->size, area->flat, nullptr, &loads_[area], !machine_.tracer};
    return true;
  }
  Visit& visit = visit_of(*area, address);
  const Page& page = *visit.page;
  const bool is_contested =
      std::ranges::any_of(visit.rivals, [](const Footprint* each) { return writes(each->touch); });
  const bool is_plain = visit.cells.empty() && !is_contested && !machine_.tracer;
  window = {page.address + page.begin, page.end - page.begin, page.data, &visit, &loads_[area], is_plain};
  return true;
}

const GlobalMemory::Window& GlobalMemory::window_at(const Location& at) {
  Window& window = slot_of(at.at);
  if (!window.holds(at.at, 1)) open(window, at.at);
  return window;
}

Mask GlobalMemory::try_read_each(const Lanes& bases, std::uint64_t bias, Mask lanes, int size,
                                 std::array<const std::uint8_t*, kWarpSize>& sources) {
  Mask served = 0;
  while (lanes != 0) {
    const Window* window = window_on(bases[first_lane(lanes)] + bias, size, size);
    if (!window) {
      lanes &= lanes - 1;
      continue;
    }
    // Neighbours mostly share a window.
    const auto [begin, bytes, data, visit, counts, is_plain] = *window;
    std::uint64_t loads = 0;
    for (; lanes != 0; lanes &= lanes - 1) {
      const int lane = first_lane(lanes);
      const std::uint64_t address = bases[lane] + bias;
      if (address - begin > bytes - size || (address & (size - 1)) != 0) break;
      if (visit) {
        const std::uint64_t word = address % kPageBytes / kBytesAWord;
        const std::uint64_t bits = bits_of_access(address, size);
        if (((visit->page->unwritten[word] | visit->touched[1][word]) & bits) != 0) continue;
        visit->touched[0][word] |= bits;
      }
      sources[lane] = data + (address - begin);
      served |= lane_bit(lane);
      ++loads;
    }
    (*counts)[std::countr_zero(static_cast<unsigned>(size))] += loads;
  }
  return served;
}

bool GlobalMemory::prepare_to_write(Visit& visit) {
  if (visit.area->read_only || !visit.rivals.empty()) return false;
  save(*visit.page);
  return visit.is_saved = true;
}

// Returns the access's cells, if its area is watched.
Cell* GlobalMemory::touch(Visit& visit, const Location& at, Touch how) {
  const std::uint64_t offset = at.at % kPageBytes;
  const std::size_t side = writes(how) ? 1 : 0;
  if (visit.cells.empty()) {
    const bool is_strong = how >= Touch::StrongRead && !visit.area->read_only;
    if (is_strong || bytes_in(visit.touched[1], at) != 0 || (side == 1 && bytes_in(visit.touched[0], at) != 0)) {
      machine_.lessons.watched.insert(visit.area);
      throw Restart{};
    }
  }
  if (how >= Touch::StrongRead && !visit.strongly) visit.strongly = std::make_unique<std::array<PageSet, 2>>();
  (how >= Touch::StrongRead ? *visit.strongly : visit.touched)[side].add(offset, offset + at.spot.bytes);
  return visit.cells.empty() ? nullptr : &visit.cells[offset / kWordBytes];
}

void GlobalMemory::read(Warp& warp, Actor actor, const Location& at, const Manner& manner, Datum& into) {
  const Window& window = window_at(at);
  (*window.loads)[std::countr_zero(static_cast<unsigned>(at.spot.bytes))] += 1;
  if (!window.visit) return copy_access(into.bytes.data(), window.data + (at.at - window.begin), at.spot.bytes);
  Visit& visit = *window.visit;
  Findings& findings = machine_.findings;
  const std::uint64_t offset = at.at % kPageBytes;
  copy_access(into.bytes.data(), visit.page->at(offset), at.spot.bytes);
  if (const std::uint32_t unwritten = bytes_in(visit.page->unwritten, at)) {
    const Origin origin = findings.suspect(FaultKind::UninitializedRead, actor, at.spot, "nothing had written there");
    for (const int byte : LanesOf{unwritten}) {
      into.make_unknown(byte, {visit.page->unwritten_bits(offset + byte), origin}, machine_.garbage());
    }
  }
  if (manner.is_update) return;
  const Touch how = touch_of(manner.order, false);
  if (Cell* cells = touch(visit, at, how)) races_.read(warp, actor, at, manner, cells, into);
  for (const Footprint* rival : visit.rivals) {
    const std::uint32_t contested = conflict(rival->touch, how) ? bytes_in(rival->bytes, at) : 0;
    if (contested == 0) continue;
    add_suspicion(into, contested, findings.suspect_race(FaultKind::GlobalRace, actor, at.spot, {.footprint = rival}),
                  findings);
  }
}

void GlobalMemory::check_streams(const Visit& visit, Actor actor, const Location& at, Touch how, const Datum& datum) {
  for (const Footprint* rival : visit.rivals) {
    for (const int byte : LanesOf{conflict(rival->touch, how) ? bytes_in(rival->bytes, at) : 0}) {
      const bool both_store = rival->touch == Touch::Write && how == Touch::Write;
      if (both_store && datum.bytes[byte] == *visit.page->at(at.at % kPageBytes + byte)) continue;
      return machine_.findings.report_race(FaultKind::GlobalRace, actor, at.spot, {.footprint = rival});
    }
  }
}

// Unwritten bits may be copied, and stay unwritten. Any other suspect bits have now reached an output.
void GlobalMemory::store_taint(Page& page, Actor actor, std::uint64_t offset, const Datum& datum) {
  Findings& findings = machine_.findings;
  for (const int byte : LanesOf{datum.tainted}) {
    const Origin origin = datum.origins[byte];
    if (!findings.is_copy_of_unwritten(origin)) {
      findings.use(origin, Use::Output, actor);
      continue;
    }
    page.set_unwritten_bits(offset + byte, datum.suspect_bits[byte]);
    const std::pair store{&machine_.program, actor.site};
    auto known = std::ranges::find(page.leftovers, store, &simulator::Leftover::store);
    if (known == page.leftovers.end())
      known = page.leftovers.insert(known, {store, findings.finding_if_judged(origin, actor)});
    known->bytes.add(offset + byte, offset + byte + 1);
  }
}

void GlobalMemory::write(Warp& warp, Actor actor, const Location& at, const Manner& manner, const Datum& datum) {
  if (at.spot.area->read_only) return machine_.findings.report(FaultKind::WriteToInput, actor, at.spot);
  Visit& visit = *window_at(at).visit;
  Page& page = *visit.page;
  const Touch how = touch_of(manner.order, true);
  if (Cell* cells = touch(visit, at, how)) races_.write(warp, actor, at, manner, cells, datum);
  check_streams(visit, actor, at, how, datum);
  if (!visit.is_saved && !prepare_to_write(visit)) save(page);
  const std::uint64_t offset = at.at % kPageBytes;
  copy_access(page.at(offset), datum.bytes.data(), at.spot.bytes);
  if (team_ && datum.tainted != 0) throw Restart{};
  if (!team_) page.unwritten.remove(offset, offset + at.spot.bytes);
  store_taint(page, actor, offset, datum);
}

bool GlobalMemory::absorb(GlobalMemory& other) {
  for (const auto& [area, loads] : other.loads_)
    std::ranges::transform(loads_[area], loads, loads_[area].begin(), std::plus{});
  visits_.merge(other.visits_);  // It leaves the pages that both have visited.
  for (const auto& [address, theirs] : other.visits_) {
    Visit& ours = visits_.at(address);
    auto& [read, written] = ours.touched;
    if (ours.strongly || theirs.strongly) return false;
    if (written.meets(theirs.touched[0]) || written.meets(theirs.touched[1]) || read.meets(theirs.touched[1]))
      return false;
    read.add(theirs.touched[0]);
    written.add(theirs.touched[1]);
  }
  return true;
}

void GlobalMemory::mark_written() {
  for (const auto& [address, visit] : visits_) visit.page->unwritten.remove(visit.touched[1]);
}

void GlobalMemory::leave_footprints() {
  for (const auto& [area, loads] : loads_) std::ranges::transform(area->loads, loads, area->loads.begin(), std::plus{});
  for (auto next = visits_.begin(); next != visits_.end(); next = visits_.erase(next)) {
    const Visit& visit = next->second;
    const auto leave = [&](Touch how, const PageSet& bytes) {
      if (bytes.any()) visit.page->leave_footprint(machine_.device.streams, how, bytes);
    };
    leave(Touch::Read, visit.touched[0]);
    if (visit.strongly) leave(Touch::StrongRead, (*visit.strongly)[0]);
    if (visit.strongly) leave(Touch::StrongWrite, (*visit.strongly)[1]);
    leave(Touch::Write, visit.touched[1]);
  }
}

}  // namespace tile_verify::ptx
