// The part of an allocation that lies in one page of addresses: its bytes, which are written, and who touched them.
#pragma once

#include "memory/byte_set.hpp"
#include "memory/streams.hpp"

#include <unordered_map>

namespace tile_verify::simulator {

using ptx::kPageBytes;
using ptx::PageSet;

enum class Touch : std::uint8_t { Read, Write, StrongRead, StrongWrite };

constexpr bool writes(Touch touch) { return touch == Touch::Write || touch == Touch::StrongWrite; }
constexpr bool conflict(Touch a, Touch b) {
  return (writes(a) || writes(b)) && (a < Touch::StrongRead || b < Touch::StrongRead);
}

// What some work did to a page, kept until the host has waited for it.
struct Footprint {
  std::shared_ptr<const Work> work;
  Touch touch = Touch::Read;
  PageSet bytes{};
};

// Unwritten bits that a kernel copied here, which are a fault if this is a result.
struct Leftover {
  std::pair<const ptx::Program*, std::uint32_t> store;  // The instruction that did.
  Finding finding;
  PageSet bytes{};
};

// All that a launch can change in a page but its bytes.
struct Writtenness {
  PageSet unwritten{};  // Bytes with any unwritten bit.
  Bytes written_bits;   // Of those bytes. Empty while there is none.
  std::vector<Leftover> leftovers;

  std::uint8_t unwritten_bits(std::uint64_t offset) const {
    if (!unwritten.has(offset)) return 0;
    return written_bits.empty() ? 0xFF : static_cast<std::uint8_t>(~written_bits[offset]);
  }
  void set_unwritten_bits(std::uint64_t offset, std::uint8_t bits);
};

// Offsets count from the page's own start, wherever the allocation begins in it.
struct Page : Writtenness {
  Address address = 0;
  std::uint32_t begin = 0;
  std::uint32_t end = 0;
  std::uint8_t* data = nullptr;  // At `begin`.
  Bytes owned;
  std::vector<Footprint> footprints;

  std::uint8_t* at(std::uint64_t offset) const { return data + (offset - begin); }
  std::span<std::uint8_t> bytes() const { return {data, end - begin}; }

  void read(std::uint64_t offset, std::span<std::uint8_t> into, std::uint8_t unwritten_as) const;
  // Takes in the current work's own, and drops what that makes needless.
  void leave_footprint(const Streams& streams, Touch touch, const PageSet& touched);
};

// Takes a launch's writes back, so that it can run again.
class Journal {
 public:
  void save(Page& page);  // Before it is first written.
  void roll_back();
  std::uint64_t digest() const;  // Of the changes since the pages were saved, unwritten bits aside.

 private:
  struct Saved {
    Writtenness state;
    Bytes bytes;  // Empty if all were unwritten.
  };

  std::unordered_map<Page*, Saved> saved_;
};

}  // namespace tile_verify::simulator
