// The three kinds of memory. Each locates an address, and reads or writes an aligned access that lies inside a buffer.
#pragma once

#include "machine/datum.hpp"
#include "machine/history.hpp"
#include "simulator/decode/addresses.hpp"

namespace tile_verify::ptx {

// The launch's regions, the module's global and constant variables, and the parameters.
class GlobalMemory {
 public:
  struct Area {
    Region region;
    LoadsByWidth loads{};
    Shadow<Writes> writes;
  };

  struct Location {
    Spot spot;
    Area* area = nullptr;
  };

  GlobalMemory(const Program& program, const Launch& launch, const Clock& clock, Findings& findings);

  Location locate(std::uint64_t address, int size) {
    if (address - recent_->region.address >= recent_->region.size && !turn_to(address)) {
      return {{.offset = static_cast<std::int64_t>(address), .bytes = size}};
    }
    const Region& region = recent_->region;
    return {{region.name, {}, static_cast<std::int64_t>(address - region.address), size, region.size}, recent_};
  }
  void read(Actor actor, const Location& at, Datum& into);
  void write(Actor actor, const Location& at, const Datum& datum, WriteKind kind);

  // The usual load in a few instructions: null unless it is aligned and inside the area of the access before.
  [[gnu::always_inline]] const std::uint8_t* try_load(std::uint64_t address, int size, int threads) {
    const Region& region = recent_->region;
    const std::uint64_t offset = address - region.address;
    if (offset >= region.size || region.size - offset < static_cast<unsigned>(size) || (address & (size - 1)) != 0) {
      return nullptr;
    }
    return bytes_at(*recent_, offset, size, threads);
  }

  const LoadsByWidth& loads(std::size_t region) const { return areas_[region].loads; }

 private:
  static constexpr std::uint64_t kLineBytes = 256;
  static constexpr std::size_t kLines = 256;

  const std::uint8_t* bytes_at(Area& area, std::uint64_t offset, int size, int threads = 1) {
    area.loads[std::countr_zero(static_cast<unsigned>(size))] += threads;
    return area.region.bytes ? area.region.bytes + offset : sparse_bytes(area.region, offset);
  }
  const std::uint8_t* sparse_bytes(const Region& region, std::uint64_t offset);
  bool turn_to(std::uint64_t address);  // Makes the nearest area the recent one. Returns whether it is near at all.
  void add(Region region) { areas_.push_back({.region = std::move(region)}); }

  const Launch& launch_;
  const Clock& clock_;
  Findings& findings_;
  std::vector<Bytes> variables_;
  std::vector<Area> areas_;
  std::vector<Area*> by_address_;
  Area* recent_ = nullptr;
  // Recently read lines of sparse buffers, by their address plus one.
  std::array<std::uint64_t, kLines> line_tags_{};
  std::unique_ptr<std::uint8_t[]> lines_;
};

struct SegmentLocation {
  Spot spot;
  std::uint64_t storage = 0;
};

inline SegmentLocation locate_in(std::span<const Segment> segments, std::string_view buffer, std::uint64_t address,
                                 int size) {
  const std::uint64_t index = address >> kSegmentShift;
  if (index >= segments.size()) return {{.offset = static_cast<std::int64_t>(address), .bytes = size}};
  const Segment& segment = segments[index];
  const std::uint64_t offset = address - segment_address(index);
  return {{buffer, segment.name, static_cast<std::int64_t>(offset), size, segment.size}, segment.storage + offset};
}

inline constexpr std::uint64_t kNoStorage = ~std::uint64_t{0};

// The same for the usual access, which is aligned and inside its variable.
[[gnu::always_inline]] inline std::uint64_t storage_in(const std::vector<Segment>& segments, std::uint64_t address,
                                                       int size) {
  const std::uint64_t index = address >> kSegmentShift;
  if (index >= segments.size() || (address & (size - 1)) != 0) return kNoStorage;
  const std::uint64_t offset = address - segment_address(index);
  return offset < segments[index].size && offset + size <= segments[index].size ? segments[index].storage + offset
                                                                                : kNoStorage;
}

class SharedMemory {
 public:
  using Location = SegmentLocation;

  SharedMemory(const Program& program, std::uint32_t dynamic_bytes, const Clock& clock, Findings& findings);

  Location locate(std::uint64_t address, int size) const { return locate_in(segments_, "shared", address, size); }
  void read(Actor actor, const Location& at, Datum& into);
  void write(Actor actor, const Location& at, const Datum& datum, WriteKind kind);
  void peek(Actor actor, const Location& at, Datum& into);  // A read that races with nothing.
  // The usual load in a few instructions: null unless it is sound, and of bytes that nobody suspects.
  [[gnu::always_inline]] const std::uint8_t* try_load(Actor actor, std::uint64_t address, int size) {
    const std::uint64_t storage = storage_in(segments_, address, size);
    if (storage == kNoStorage || !origins_.empty()) return nullptr;
    for (Cell& cell : shadow_.at(storage, size).cells) {
      if (!clock_.in_this_block(cell.writes.latest) || is_unsettled(cell, actor)) return nullptr;
      cell.reads.record(clock_.stamp(actor));
    }
    return &bytes_[storage];
  }
  // An asynchronous write takes effect, as far as anyone may know, when its thread waits for it.
  void await(Actor copier, const Location& at);

 private:
  struct Cell {
    Writes writes;
    Reads reads;
    std::uint32_t copies_in_flight = 0;
  };

  bool is_unsettled(const Cell& cell, Actor reader) const {
    return cell.copies_in_flight != 0 || clock_.unordered(cell.writes.latest, reader.thread) ||
           clock_.unordered(cell.writes.other, reader.thread);
  }
  Stamp rival_read(const Reads& reads, Actor writer) const;
  void report_read(Actor reader, const Spot& spot, const Cell& cell);

  const Program& program_;
  const Clock& clock_;
  Findings& findings_;
  std::vector<Segment> segments_;
  Bytes bytes_;
  std::vector<Origin> origins_;  // Empty until something suspect is stored.
  Shadow<Cell> shadow_;
};

// Of one warp's threads. It lies as registers do, since lanes nearly always access it together.
class LocalMemory {
 public:
  using Location = SegmentLocation;

  LocalMemory(const Program& program, Findings& findings);

  void clear();
  Location locate(std::uint64_t address, int size) const { return locate_in(program_.locals, "local", address, size); }
  void read(Actor actor, const Location& at, Datum& into);
  void write(Actor actor, const Location& at, const Datum& datum, WriteKind kind);

  // For the usual access: aligned, inside its variable, and of values that are not suspect.
  std::uint64_t storage_of(std::uint64_t address, int size) const { return storage_in(program_.locals, address, size); }
  Lanes& word_at(std::uint64_t storage) { return words_[storage / 8]; }
  template <int Size>
  bool is_known(std::uint64_t storage, int count, Mask lanes) const {
    Mask unknown = 0;
    for (const Mask* element = &unknown_[storage]; count-- > 0; element += Size) {
      for (int i = 0; i < Size; ++i) unknown |= element[i];
    }
    return (unknown & lanes) == 0;
  }
  void make_known(std::uint64_t storage, int size, Mask lanes) {
    for (int i = 0; i < size; ++i) unknown_[storage + i] &= ~lanes;
  }

 private:
  std::uint8_t& byte_at(std::uint64_t storage, int lane) {
    return reinterpret_cast<std::uint8_t*>(&word_at(storage)[lane])[storage % 8];
  }

  const Program& program_;
  Findings& findings_;
  std::unique_ptr<Lanes[]> words_;
  std::vector<Mask> unknown_;  // For each byte, the lanes in which it is unwritten or suspect.
  std::vector<Mask> suspect_;  // Of those, the suspect ones. Empty until there is one.
  std::unique_ptr<Origin[]> origins_;
};

}  // namespace tile_verify::ptx
