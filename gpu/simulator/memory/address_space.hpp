// Global memory: allocations at their addresses, whose pages are made when they are first touched.
#pragma once

#include "memory/page.hpp"

namespace tile_verify::simulator {

class Area : public Allocation {
 public:
  explicit Area(Allocation allocation);

  std::optional<CallId> freed_by;
  LoadsByWidth loads{};
  const std::uint8_t* flat = nullptr;  // The bytes, where nothing can ever change them. Such an area needs no pages.

  Address end() const { return address + size; }
  bool holds(Address start, std::uint64_t bytes) const {
    return !freed_by && start - address <= size && bytes <= size - (start - address);
  }
  Page& page_at(Address inside);
  const Page* existing_page_at(Address inside) const;
  std::unordered_map<Address, Page>& pages() { return pages_; }
  const std::unordered_map<Address, Page>& pages() const { return pages_; }

  // Zeros every byte at no cost. Each page will show that this work wrote it.
  void clear(std::shared_ptr<const Work> work);
  const std::shared_ptr<const Work>& cleared_by() const { return cleared_by_; }
  void read(Address start, std::span<std::uint8_t> into, std::uint8_t unwritten_as) const;  // It makes no page.

 private:
  std::unordered_map<Address, Page> pages_;
  std::shared_ptr<const Work> cleared_by_;
};

// Calls `action` with the address and the size of the range's part in each page.
template <class Action>
void for_page_parts(Range range, const Action& action) {
  for (std::uint64_t done = 0; done < range.size;) {
    const Address at = range.address + done;
    const std::uint64_t size = std::min(range.size - done, kPageBytes - at % kPageBytes);
    action(at, size);
    done += size;
  }
}

class AddressSpace {
 public:
  Area& add(const Allocation& allocation);  // It replaces the areas that it overlaps.
  void erase(Range range) { clear(range); }
  Area* starting_at(Address address);
  // The area that holds this byte, freed or not, or else the nearest. Null if none is near.
  Area* nearest(Address address) { return nearest(address, recent_); }
  Area* nearest(Address address, Area*& recent);  // For one of several threads, with its own last result.

 private:
  using Areas = std::map<Address, Area>;

  Areas::iterator clear(Range range);  // Returns the first area after it.

  Areas areas_;
  Area* recent_ = nullptr;
};

}  // namespace tile_verify::simulator
