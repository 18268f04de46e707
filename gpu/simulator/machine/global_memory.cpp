#include "machine/memories.hpp"

#include <algorithm>

namespace tile_verify::ptx {
namespace {

constexpr std::uint64_t kNearby = std::uint64_t{1} << 44;

std::uint64_t distance_to(const Region& region, std::uint64_t address) {
  if (address < region.address) return region.address - address;
  return address - region.address < region.size ? 0 : address - region.address - region.size + 1;
}

}  // namespace

Region Region::input(std::string name, std::uint64_t address, std::span<const std::uint8_t> bytes) {
  return {std::move(name), address, bytes.size(), bytes.data()};
}

Region Region::input(std::uint64_t address, const Buffer& buffer) {
  if (const auto bytes = buffer.view()) return input(buffer.name, address, *bytes);
  return {
      .name = buffer.name, .address = address, .size = static_cast<std::uint64_t>(buffer.size()), .sparse = &buffer};
}

Region Region::output(std::string name, std::uint64_t address, std::span<std::uint8_t> bytes) {
  return {std::move(name), address, bytes.size(), bytes.data(), bytes.data()};
}

GlobalMemory::GlobalMemory(const Program& program, const Launch& launch, const Clock& clock, Findings& findings)
    : launch_(launch), clock_(clock), findings_(findings) {
  for (const Region& region : launch.regions) add(region);
  add(Region::input("parameters", window_of(StateSpace::Param), launch.parameters));
  for (std::size_t i = 0; i < program.consts.size(); ++i) {
    add(Region::input(program.consts[i].name, window_of(StateSpace::Const) + segment_address(i),
                      program.consts[i].initial));
  }
  // Each launch starts from the module's initial values.
  for (std::size_t i = 0; i < program.globals.size(); ++i) {
    add(Region::output(program.globals[i].name, global_variable_address(i),
                       variables_.emplace_back(program.globals[i].initial)));
  }
  for (Area& area : areas_) by_address_.push_back(&area);
  std::ranges::sort(by_address_, {}, [](const Area* area) { return area->region.address; });
  recent_ = &areas_.front();
}

bool GlobalMemory::turn_to(std::uint64_t address) {
  const auto after =
      std::ranges::upper_bound(by_address_, address, {}, [](const Area* area) { return area->region.address; });
  const auto distance = [&](const Area* area) { return distance_to(area->region, address); };
  const bool takes_earlier =
      after != by_address_.begin() && (after == by_address_.end() || distance(after[-1]) <= distance(*after));
  recent_ = takes_earlier ? after[-1] : *after;
  return distance(recent_) <= kNearby;
}

const std::uint8_t* GlobalMemory::sparse_bytes(const Region& region, std::uint64_t offset) {
  if (!lines_) lines_ = std::make_unique_for_overwrite<std::uint8_t[]>(kLines * kLineBytes);
  const std::uint64_t start = offset / kLineBytes * kLineBytes;
  const std::uint64_t tag = region.address + start + 1;
  const std::size_t index = (tag * 0x9E3779B97F4A7C15 >> 32) % kLines;
  std::uint8_t* line = &lines_[index * kLineBytes];
  if (std::exchange(line_tags_[index], tag) != tag) {
    const std::uint64_t bytes = std::min(kLineBytes, region.size - start);
    region.sparse->read(static_cast<Index>(start), {line, bytes});
    if (launch_.on_sparse_read) launch_.on_sparse_read(region.address + start, bytes);
  }
  return line + (offset - start);
}

void GlobalMemory::read(Actor /*actor*/, const Location& at, Datum& into) {
  copy_access(into.bytes.data(), bytes_at(*at.area, at.spot.offset, at.spot.bytes), at.spot.bytes);
}

void GlobalMemory::write(Actor actor, const Location& at, const Datum& datum, WriteKind kind) {
  if (!at.area->region.writable) return findings_.report(FaultKind::WriteToInput, actor, at.spot);
  for (const int byte : LanesOf{datum.tainted}) findings_.use(datum.origins[byte], Use::Output, actor);
  std::uint8_t* target = at.area->region.writable + at.spot.offset;
  const Stamp write = clock_.stamp(actor, kind == WriteKind::Atomic);
  const auto unordered = [&](Stamp earlier) { return clock_.unordered_in_grid(earlier, actor.thread); };
  const auto [cells, width] = at.area->writes.at(at.spot.offset, at.spot.bytes);
  Stamp rival;
  int byte = 0;
  for (Writes& cell : cells) {
    if (!cell.latest) {
      cell.latest = write;
    } else if (const Stamp found =
                   cell.record(write, accesses_differ(target + byte, &datum.bytes[byte], width), unordered)) {
      rival = found;
    }
    byte += width;
  }
  copy_access(target, datum.bytes.data(), at.spot.bytes);
  if (!rival) return;
  findings_.report_race(FaultKind::OutputRace, actor, at.spot, rival,
                        rival.atomic || write.atomic ? "also wrote there, and only one of the two is atomic"
                                                     : "wrote a different value there");
}

}  // namespace tile_verify::ptx
