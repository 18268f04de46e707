// The local memory of one warp's threads. It lies as registers do, since lanes nearly always access it together.
#pragma once

#include "decode/addresses.hpp"
#include "machine/datum.hpp"

namespace tile_verify::ptx {

inline constexpr std::uint64_t kNoStorage = ~std::uint64_t{0};

class LocalMemory {
 public:
  explicit LocalMemory(const Program& program);
  void clear();

  Location locate(std::uint64_t address, int size) const;
  void read(Warp& warp, Actor actor, const Location& at, const Manner& manner, Datum& into);
  void write(Warp& warp, Actor actor, const Location& at, const Manner& manner, const Datum& datum);

  // For the usual access: aligned, inside its variable, and of values that are not suspect.
  std::uint64_t storage_of(std::uint64_t address, int size) const {
    const std::uint64_t index = address >> kSegmentShift;
    if (index >= variables_.size() || (address & (size - 1)) != 0) return kNoStorage;
    const std::uint64_t offset = address - segment_address(index);
    const Segment& variable = variables_[index];
    return offset < variable.size && offset + size <= variable.size ? variable.storage + offset : kNoStorage;
  }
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
  struct ByteTaint {
    Origin origin;
    std::uint8_t bits;
  };

  std::uint8_t& byte_at(std::uint64_t storage, int lane) {
    return reinterpret_cast<std::uint8_t*>(&word_at(storage)[lane])[storage % 8];
  }

  const std::vector<Segment>& variables_;
  std::unique_ptr<Lanes[]> words_;
  std::vector<Mask> unknown_;  // For each byte, the lanes in which it is unwritten or suspect.
  std::vector<Mask> suspect_;  // Of those, the suspect ones. Empty until there is one.
  std::unique_ptr<ByteTaint[]> taints_;
};

}  // namespace tile_verify::ptx
