// Global memory, as one run of a launch sees it. Most launches read a byte or write it once, and a bit for each byte
// shows that. Where two accesses meet, the launch starts again, and keeps that allocation's history word by word.
#pragma once

#include <mutex>

#include "machine/races.hpp"
#include "memory/transfers.hpp"

namespace tile_verify::ptx {

struct Machine;
struct Teamwork;

// Thrown where a run must start again, with what it has learnt.
struct Restart {};

class GlobalMemory {
 public:
  explicit GlobalMemory(Machine& machine);

  Location locate(std::uint64_t address, int size);
  void read(Warp& warp, Actor actor, const Location& at, const Manner& manner, Datum& into);
  void write(Warp& warp, Actor actor, const Location& at, const Manner& manner, const Datum& datum);
  void leave_footprints();  // Once this run is the one that stands.

  // In a team, a run leaves its pages' unwritten bits alone. The first takes in each other's accesses, unless they meet
  // its own, and then marks all that was written.
  bool absorb(GlobalMemory& other);
  void mark_written();

  // These admit the usual access: inside one page of an allocation, of written bits, and far from any race. It is
  // `loads` aligned loads of `size` bytes, which cover `bytes` in all. The caller then moves the bytes.
  const std::uint8_t* try_read(std::uint64_t address, std::uint64_t bytes, int size, int loads) {
    const Window* window = window_on(address, bytes, size);
    if (!window) return nullptr;
    if (Visit* visit = window->visit) {
      if (!admit(visit->page->unwritten, visit->touched[1], visit->touched[0], address, bytes)) return nullptr;
    }
    (*window->loads)[std::countr_zero(static_cast<unsigned>(size))] += loads;
    return window->data + (address - window->begin);
  }

  // The same for a whole warp whose addresses lie close together. Lane i's bytes are then `offsets[i]` past the result.
  const std::uint8_t* try_read_near(const Lanes& bases, std::uint64_t bias, int size, Offsets& offsets) {
    const std::uint64_t origin = bases[0] - kPageBytes;
    std::uint64_t any = 0;
    std::uint32_t low = ~0U;
    std::uint32_t high = 0;
    for_lanes(kAllLanes, [&](int lane) {
      any |= bases[lane] - origin;
      offsets[lane] = static_cast<std::uint32_t>(bases[lane] - origin);
    });
    for_lanes(kAllLanes, [&](int lane) {
      low = std::min(low, offsets[lane]);
      high = std::max(high, offsets[lane]);
    });
    if (any >> 31 != 0 || (any & (size - 1)) != 0) return nullptr;
    const std::uint64_t first = origin + bias + low;
    const Window* window = window_on(first, high - low + size, size);
    if (!window) return nullptr;
    for_lanes(kAllLanes, [&](int lane) { offsets[lane] -= low; });
    if (window->visit && !admit_near(*window->visit, first % kPageBytes, high - low + size, size, offsets))
      return nullptr;
    (*window->loads)[std::countr_zero(static_cast<unsigned>(size))] += kWarpSize;
    return window->data + (first - window->begin);
  }

  // The same for each lane's own address, which is its base and the bias. Returns the lanes that it admits.
  [[gnu::noinline]] Mask try_read_each(const Lanes& bases, std::uint64_t bias, Mask lanes, int size,
                                       std::array<const std::uint8_t*, kWarpSize>& sources);

  std::uint8_t* try_write(std::uint64_t address, std::uint64_t bytes, int size) {
    const Window* window = window_on(address, bytes, size);
    Visit* visit = window ? window->visit : nullptr;
    if (!visit || (!visit->is_saved && !prepare_to_write(*visit))) return nullptr;
    if (!admit(visit->touched[0], visit->touched[1], visit->touched[1], address, bytes)) return nullptr;
    if (!team_) visit->page->unwritten.remove(address % kPageBytes, address % kPageBytes + bytes);
    return visit->page->at(address % kPageBytes);
  }

 private:
  static constexpr std::size_t kWindows = 256;

  // What this run has done to a page.
  struct Visit {
    simulator::Area* area = nullptr;
    simulator::Page* page = nullptr;
    std::array<PageSet, 2> touched{};                  // By weak reads, and by weak writes.
    std::unique_ptr<std::array<PageSet, 2>> strongly;  // Likewise.
    std::vector<Cell> cells;                           // Empty unless the area is watched.
    std::vector<const simulator::Footprint*> rivals;   // Of work that nothing orders before this launch.
    bool is_saved = false;
  };

  // A recent page, or a whole area that cannot change.
  struct Window {
    std::uint64_t begin = 0;
    std::uint64_t size = 0;
    const std::uint8_t* data = nullptr;
    Visit* visit = nullptr;
    simulator::LoadsByWidth* loads = nullptr;
    bool is_plain = false;  // Otherwise each access needs a closer look.

    bool holds(std::uint64_t address, std::uint64_t bytes) const {
      return address - begin < size && address - begin + bytes <= size;
    }
  };

  static bool admit(const PageSet& blocked, const PageSet& also_blocked, PageSet& marks, std::uint64_t address,
                    std::uint64_t bytes) {
    const std::uint64_t offset = address % kPageBytes;
    std::uint64_t found = 0;
    for_words(offset, offset + bytes,
              [&](std::uint64_t word, std::uint64_t bits) { found |= (blocked[word] | also_blocked[word]) & bits; });
    if (found == 0) marks.add(offset, offset + bytes);
    return found == 0;
  }

  static bool admit_near(Visit& visit, std::uint64_t first, std::uint64_t bytes, int size, const Offsets& offsets) {
    PageSet& read = visit.touched[0];
    std::uint64_t blocked = 0;
    std::uint64_t unread = 0;
    for_words(first, first + bytes, [&](std::uint64_t word, std::uint64_t bits) {
      blocked |= (visit.page->unwritten[word] | visit.touched[1][word]) & bits;
      unread |= ~read[word] & bits;
    });
    if (blocked != 0 || unread == 0) return blocked == 0;
    constexpr std::uint64_t kFewWords = 3;
    const std::uint64_t last_word = (first + bytes - 1) / kBytesAWord;
    if (last_word - first / kBytesAWord >= kFewWords) {
      for (const std::uint32_t offset : offsets)
        read[(first + offset) / kBytesAWord] |= bits_of_access(first + offset, size);
      return true;
    }
    for (std::uint64_t word = first / kBytesAWord; word <= last_word; ++word) {
      std::uint64_t bits = 0;
      for_lanes(kAllLanes, [&](int lane) {
        const std::uint64_t at = first + offsets[lane];
        bits |= bits_of_access(at, size) & -static_cast<std::uint64_t>(at / kBytesAWord == word);
      });
      read[word] |= bits;
    }
    return true;
  }

  Window& slot_of(std::uint64_t address) { return windows_[(address / kPageBytes ^ address >> 20) % kWindows]; }
  const Window* window_on(std::uint64_t address, std::uint64_t bytes, int size) {
    Window& window = slot_of(address);
    if (!window.holds(address, bytes) && !(open(window, address) && window.holds(address, bytes))) return nullptr;
    return (address & (size - 1)) == 0 && window.is_plain ? &window : nullptr;
  }
  [[gnu::noinline]] bool open(Window& window, std::uint64_t address);
  const Window& window_at(const Location& at);
  Visit& visit_of(simulator::Area& area, std::uint64_t address);
  [[gnu::noinline]] bool prepare_to_write(Visit& visit);
  std::unique_lock<std::mutex> lock_pages() const;
  void save(simulator::Page& page);
  Cell* touch(Visit& visit, const Location& at, simulator::Touch how);
  void check_streams(const Visit& visit, Actor actor, const Location& at, simulator::Touch how, const Datum& datum);
  void store_taint(simulator::Page& page, Actor actor, std::uint64_t offset, const Datum& datum);

  Machine& machine_;
  Teamwork* const team_;
  simulator::Area* recent_ = nullptr;
  std::array<Window, kWindows> windows_{};
  std::unordered_map<simulator::Address, Visit> visits_;  // By the first byte that the area has in the page.
  std::unordered_map<simulator::Area*, simulator::LoadsByWidth> loads_;
  Races races_;
};

}  // namespace tile_verify::ptx
