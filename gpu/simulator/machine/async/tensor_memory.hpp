// A Blackwell block's tensor memory: 128 lanes of 512 words, which only asynchronous agents touch.
#pragma once

#include "machine/races.hpp"

#include <bitset>

namespace tile_verify::ptx {

struct TensorAddress {
  std::uint32_t lane = 0;
  std::uint32_t column = 0;

  static TensorAddress of(std::uint64_t bits) {
    return {static_cast<std::uint16_t>(bits >> 16), static_cast<std::uint16_t>(bits)};
  }
  TensorAddress operator+(TensorAddress step) const { return {lane + step.lane, column + step.column}; }
};

class TensorMemory {
 public:
  static constexpr std::uint32_t kLanes = 128;
  static constexpr std::uint32_t kColumns = 512;

  struct Word {
    std::uint32_t bits = 0;
    Taint taint;
  };

  TensorMemory(const Clock& clock, BlockId block);

  bool may_allocate = true;
  std::optional<std::uint32_t> allocate(Actor allocator, std::uint32_t columns);  // The first of them.
  void free(Warp& warp, Actor actor, std::uint32_t first, std::uint32_t columns);
  std::optional<Actor> leak() const { return allocated_.any() ? std::optional(allocator_) : std::nullopt; }

  // Without an agent they check no race, because another access of the same instruction answers for them.
  Word read(Warp& warp, Actor actor, std::optional<BlockId> agent, TensorAddress at);
  void write(Warp& warp, Actor actor, std::optional<BlockId> agent, TensorAddress at, Word word);

 private:
  Location locate(Warp& warp, Actor actor, TensorAddress at, FaultKind if_stray) const;

  std::bitset<kColumns> allocated_;
  Actor allocator_;
  std::vector<std::optional<Word>> words_;  // None where nothing has been written.
  std::vector<Cell> cells_;
  Races races_;
};

}  // namespace tile_verify::ptx
