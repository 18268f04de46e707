#include "memory/address_space.hpp"

#include <cstring>

namespace tile_verify::simulator {
namespace {

constexpr std::uint64_t kNearby = std::uint64_t{1} << 44;

Address page_of(Address address) { return address / kPageBytes * kPageBytes; }

std::uint64_t distance_to(const Area& area, Address address) {
  if (address < area.address) return area.address - address;
  return address < area.end() ? 0 : address - area.end() + 1;
}

}  // namespace

Area::Area(Allocation allocation) : Allocation(std::move(allocation)) {
  written |= read_only;
  if (!read_only) return;
  flat = backing;
  if (const auto view = initial && !backing ? initial->view() : std::nullopt) flat = view->data();
}

Page& Area::page_at(Address inside) {
  const auto [found, is_new] = pages_.try_emplace(page_of(inside));
  Page& page = found->second;
  if (!is_new) return page;
  page.address = page_of(inside);
  page.begin = static_cast<std::uint32_t>(std::max(address, page.address) - page.address);
  page.end = static_cast<std::uint32_t>(std::min(end() - page.address, kPageBytes));
  const std::uint64_t offset = page.address + page.begin - address;
  if (backing) {
    page.data = backing + offset;
  } else {
    page.owned.resize(page.end - page.begin);
    page.data = page.owned.data();
    if (initial) initial->read(static_cast<Index>(offset), page.owned);
  }
  if (!written) page.unwritten.add(page.begin, page.end);
  if (cleared_by_) page.footprints.emplace_back(Footprint{cleared_by_, Touch::Write}).bytes.add(page.begin, page.end);
  return page;
}

const Page* Area::existing_page_at(Address inside) const {
  const auto found = pages_.find(page_of(inside));
  return found == pages_.end() ? nullptr : &found->second;
}

void Area::clear(std::shared_ptr<const Work> work) {
  pages_.clear();
  initial = nullptr;
  written = true;
  cleared_by_ = std::move(work);
}

void Area::read(Address start, std::span<std::uint8_t> into, std::uint8_t unwritten_as) const {
  for_page_parts({start, into.size()}, [&](Address at, std::uint64_t bytes) {
    const std::span<std::uint8_t> part = into.subspan(at - start, bytes);
    if (const Page* page = existing_page_at(at)) {
      page->read(at % kPageBytes, part, unwritten_as);
    } else if (written && backing) {
      std::memmove(part.data(), backing + (at - address), bytes);
    } else if (written && initial) {
      initial->read(static_cast<Index>(at - address), part);
    } else {
      std::ranges::fill(part, written ? 0 : unwritten_as);
    }
  });
}

Area& AddressSpace::add(const Allocation& allocation) {
  const Address address = allocation.address;
  const auto place = clear({address, std::max<std::uint64_t>(allocation.size, 1)});
  return areas_.try_emplace(place, address, allocation)->second;
}

AddressSpace::Areas::iterator AddressSpace::clear(Range range) {
  auto at = areas_.lower_bound(range.address);
  if (at != areas_.begin() && std::prev(at)->second.end() > range.address) --at;
  while (at != areas_.end() && at->first < range.address + range.size) at = areas_.erase(at);
  recent_ = nullptr;
  return at;
}

Area* AddressSpace::starting_at(Address address) {
  const auto found = areas_.find(address);
  return found == areas_.end() ? nullptr : &found->second;
}

Area* AddressSpace::nearest(Address address, Area*& recent) {
  if (recent && address - recent->address < recent->size) return recent;
  if (areas_.empty()) return nullptr;
  const auto after = areas_.upper_bound(address);
  const bool takes_earlier =
      after != areas_.begin() &&
      (after == areas_.end() || distance_to(std::prev(after)->second, address) <= distance_to(after->second, address));
  recent = &(takes_earlier ? std::prev(after) : after)->second;
  return distance_to(*recent, address) <= kNearby ? recent : nullptr;
}

}  // namespace tile_verify::simulator
