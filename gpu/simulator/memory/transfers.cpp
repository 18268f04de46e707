#include "memory/transfers.hpp"

#include <fmt/format.h>

#include <cstring>
#include <utility>

namespace tile_verify::simulator {

std::string describe_rival(const Work& work, Touch touch) {
  return fmt::format("{} {} there on another stream, and nothing orders the two", work.what,
                     writes(touch) ? "wrote" : "read");
}

Transfer::Transfer(Device& device, Call call, std::string what)
    : device_(device), work_(*device.streams.begin(call, std::move(what))) {}

Finding& Transfer::report(FaultKind kind, const Area* area, Range range, std::string_view detail) {
  Finding& finding = device_.findings.emplace_back(Finding{.fault = {.kind = kind}, .call = work_.call.id});
  finding.fault.detail = work_.what;
  if (area) {
    finding.fault.access = Access{area->name, static_cast<Index>(range.address - area->address),
                                  static_cast<Index>(range.size), static_cast<Index>(area->size)};
    finding.allocated_by = area->made_by;
    finding.freed_by = area->freed_by;
  } else {
    finding.fault.access = Access{"", static_cast<Index>(range.address), static_cast<Index>(range.size)};
    finding.fault.detail += fmt::format(" at address {:#x}", range.address);
  }
  if (!detail.empty()) finding.fault.detail += fmt::format(": {}", detail);
  return finding;
}

void Transfer::report_race(const Area& area, Range part, const Footprint& rival) {
  if (std::exchange(has_raced_, true)) return;
  report(FaultKind::GlobalRace, &area, part, describe_rival(*rival.work, rival.touch)).rival = rival.work->call.id;
}

// A range may run on into the next allocation only where the two adjoin, as mapped pieces of one reservation do.
bool Transfer::is_live(Range range, FaultKind otherwise) {
  for (std::uint64_t done = 0; done < range.size;) {
    const Area* area = device_.memory.nearest(range.address + done);
    if (!area || !area->holds(range.address + done, 1)) {
      const Area* first = device_.memory.nearest(range.address);
      report(otherwise, first, range, first && first->freed_by ? "the memory was freed" : "");
      return false;
    }
    done = area->end() - range.address;
  }
  return true;
}

template <class Action>
void Transfer::for_pages(Range range, const Action& action) {
  for (Address at = range.address, end = at + range.size; at < end;) {
    Area& area = *device_.memory.nearest(at);
    const Range inside{at, std::min(end, area.end()) - at};
    for_page_parts(inside,
                   [&](Address start, std::uint64_t size) { action(area, area.page_at(start), {start, size}); });
    at += inside.size;
  }
}

// `bytes` are those that a write brings: writes of equal bits are no race.
void Transfer::touch(Area& area, Page& page, Range part, Touch how, const std::uint8_t* bytes) {
  const std::uint64_t offset = part.address % kPageBytes;
  for (const Footprint& earlier : page.footprints) {
    if (!conflict(earlier.touch, how) || device_.streams.precedes_current(*earlier.work)) continue;
    for (std::uint64_t i = 0; i < part.size && !has_raced_; ++i) {
      const bool is_equal = bytes && earlier.touch == Touch::Write && bytes[i] == *page.at(offset + i);
      if (earlier.bytes.has(offset + i) && !is_equal) report_race(area, {part.address + i, 1}, earlier);
    }
  }
  PageSet touched{};
  touched.add(offset, offset + part.size);
  page.leave_footprint(device_.streams, how, touched);
}

void Transfer::write(Area& area, Page& page, Range part, const std::uint8_t* bytes) {
  touch(area, page, part, Touch::Write, bytes);
  const std::uint64_t offset = part.address % kPageBytes;
  std::memmove(page.at(offset), bytes, part.size);
  page.unwritten.remove(offset, offset + part.size);
}

bool Transfer::upload(Address to, std::span<const std::uint8_t> bytes) {
  if (!is_live({to, bytes.size()}, FaultKind::StrayWrite)) return false;
  for_pages({to, bytes.size()},
            [&](Area& area, Page& page, Range part) { write(area, page, part, &bytes[part.address - to]); });
  return true;
}

bool Transfer::download(std::span<std::uint8_t> into, Address from, Purpose purpose) {
  if (!is_live({from, into.size()}, FaultKind::StrayRead)) return false;
  bool is_content = purpose == Purpose::Copy;
  for_pages({from, into.size()}, [&](Area& area, Page& page, Range part) {
    touch(area, page, part, Touch::Read);
    std::uint64_t offset = part.address % kPageBytes;
    page.read(offset, into.subspan(part.address - from, part.size), 0xFF);
    if (is_content || !page.unwritten.any_in(offset, offset + part.size)) return;
    while (!page.unwritten.has(offset)) ++offset;
    report(FaultKind::UninitializedRead, &area, {page.address + offset, 1}, "nothing had written there");
    is_content = true;
  });
  return true;
}

bool Transfer::copy(Address to, Address from, std::uint64_t size) {
  if (!is_live({from, size}, FaultKind::StrayRead) || !is_live({to, size}, FaultKind::StrayWrite)) return false;
  for_pages({from, size}, [&](Area& source_area, Page& source, Range part) {
    touch(source_area, source, part, Touch::Read);
    const std::uint64_t first = part.address % kPageBytes;
    const Bytes bytes(source.at(first), source.at(first + part.size));
    const std::optional<Writtenness> holes =
        source.unwritten.any_in(first, first + part.size) ? std::optional<Writtenness>(source) : std::nullopt;
    const Address target = to + (part.address - from);
    for_pages({target, part.size}, [&](Area& area, Page& page, Range piece) {
      const std::uint64_t skipped = piece.address - target;
      write(area, page, piece, &bytes[skipped]);
      for (std::uint64_t i = 0; holes && i < piece.size; ++i) {
        page.set_unwritten_bits(piece.address % kPageBytes + i, holes->unwritten_bits(first + skipped + i));
      }
    });
  });
  return true;
}

void Transfer::visit_page(Area& area, Page& page, const PageSet& touched, Touch how) {
  for (const Footprint& earlier : page.footprints) {
    if (!conflict(earlier.touch, how) || device_.streams.precedes_current(*earlier.work)) continue;
    for (std::uint64_t i = page.begin; i < page.end && !has_raced_; ++i) {
      if (earlier.bytes.has(i) && touched.has(i)) report_race(area, {page.address + i, 1}, earlier);
    }
  }
  page.leave_footprint(device_.streams, how, touched);
  if (writes(how)) {
    page.unwritten.remove(touched);
  } else if (page.unwritten.meets(touched)) {
    page.read(page.begin, page.bytes(), 0xFF);
  }
}

// A strided view has many ranges in a page, which leave one footprint together.
bool Transfer::visit(std::span<const Range> ranges, Touch how) {
  constexpr std::uint64_t kMostBytesPaged = 256 << 20;
  std::uint64_t bytes = 0;
  for (const Range range : ranges) {
    if (!is_live(range, writes(how) ? FaultKind::StrayWrite : FaultKind::StrayRead)) return false;
    bytes += range.size;
  }
  if (bytes == 0) return true;
  Area& area = *device_.memory.nearest(ranges.front().address);
  const bool makes_pages = writes(how) || bytes <= kMostBytesPaged;
  std::map<Address, PageSet> touched;
  for (const Range range : ranges) {
    for_page_parts(range, [&](Address at, std::uint64_t size) {
      const std::uint64_t offset = at % kPageBytes;
      if (makes_pages || area.existing_page_at(at)) touched[at - offset].add(offset, offset + size);
    });
  }
  for (const auto& [start, set] : touched) visit_page(area, area.page_at(start), set, how);
  return true;
}

void Transfer::check_whole(Area& area) {
  if (area.cleared_by() && !device_.streams.precedes_current(*area.cleared_by())) {
    report_race(area, {area.address, area.size}, {area.cleared_by(), Touch::Write});
  }
  for (const auto& [address, page] : area.pages()) {
    for (const Footprint& earlier : page.footprints) {
      if (!device_.streams.precedes_current(*earlier.work)) report_race(area, {area.address, area.size}, earlier);
    }
  }
}

bool Transfer::fill(Range range, std::span<const std::uint8_t> pattern) {
  if (!is_live(range, FaultKind::StrayWrite)) return false;
  if (range.size == 0) return true;
  constexpr std::uint64_t kLarge = 1 << 20;
  Area& first = *device_.memory.nearest(range.address);
  if (range.address == first.address && range.size == first.size && range.size >= kLarge && !first.backing &&
      std::ranges::count(pattern, 0) == std::ssize(pattern)) {
    check_whole(first);
    first.clear(device_.streams.current());
    return true;
  }
  Bytes repeated(std::min(range.size, kPageBytes) + pattern.size());
  for (std::size_t i = 0; i < repeated.size(); ++i) repeated[i] = pattern[i % pattern.size()];
  for_pages(range, [&](Area& area, Page& page, Range part) {
    write(area, page, part, &repeated[(part.address - range.address) % pattern.size()]);
  });
  return true;
}

void Transfer::free(Area& area) {
  check_whole(area);
  area.clear(nullptr);
  area.backing = nullptr;
  area.flat = nullptr;
  area.freed_by = work_.call.id;
}

}  // namespace tile_verify::simulator
