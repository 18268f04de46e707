#include "machine/async/tensor_memory.hpp"

#include "machine/warp.hpp"

#include <fmt/format.h>

namespace tile_verify::ptx {

TensorMemory::TensorMemory(const Clock& clock, BlockId block)
    : words_(std::size_t{kLanes} * kColumns), cells_(words_.size()), races_(clock, Scope::Block) {
  races_.start(std::uint64_t{1} << 32 | block);  // Past the numbers of shared memories.
}

std::optional<std::uint32_t> TensorMemory::allocate(Actor allocator, std::uint32_t columns) {
  const auto run = ~std::bitset<kColumns>{} >> (kColumns - columns);
  for (std::uint32_t first = 0; first < kColumns; first += columns) {
    if ((allocated_ & run << first).any()) continue;
    allocated_ |= run << first;
    allocator_ = allocator;
    return first;
  }
  return std::nullopt;
}

// Another block may get these columns at once, so to free them is to write them.
void TensorMemory::free(Warp& warp, Actor actor, std::uint32_t first, std::uint32_t columns) {
  for (std::uint32_t column = first; column < first + columns; ++column) {
    for (std::uint32_t lane = 0; lane < kLanes; ++lane) {
      const Location at = locate(warp, actor, {lane, column}, FaultKind::StrayWrite);
      std::optional<Word>& word = words_[at.at / kWordBytes];
      if (word) write(warp, actor, actor.block, {lane, column}, {~word->bits});
      word.reset();
    }
    allocated_.reset(column);
  }
}

Location TensorMemory::locate(Warp& warp, Actor actor, TensorAddress at, FaultKind if_stray) const {
  if (at.lane >= kLanes || at.column >= kColumns || !allocated_[at.column]) {
    warp.machine.findings.end_launch(
        if_stray, actor, fmt::format("lane {}, column {} of tensor memory is not allocated", at.lane, at.column));
  }
  const std::uint32_t offset = (at.lane * kColumns + at.column) * kWordBytes;
  return {{"tensor memory", {}, offset, kWordBytes, words_.size() * kWordBytes}, offset};
}

TensorMemory::Word TensorMemory::read(Warp& warp, Actor actor, std::optional<BlockId> agent, TensorAddress at) {
  const Location place = locate(warp, actor, at, FaultKind::StrayRead);
  const std::optional<Word>& stored = words_[place.at / kWordBytes];
  Findings& findings = warp.machine.findings;
  Word word = stored ? *stored
                     : Word{static_cast<std::uint32_t>(warp.machine.garbage()),
                            {low_bits(32), findings.suspect(FaultKind::UninitializedRead, actor, place.spot,
                                                            "nothing had written there")}};
  if (!agent) return word;
  Datum raced;
  races_.read(warp, actor, place, {.copier = agent}, &cells_[place.at / kWordBytes], raced);
  if (raced.tainted != 0) word.taint = {low_bits(32), findings.merge(word.taint.origin, raced.origins[0])};
  return word;
}

void TensorMemory::write(Warp& warp, Actor actor, std::optional<BlockId> agent, TensorAddress at, Word word) {
  const Location place = locate(warp, actor, at, FaultKind::StrayWrite);
  words_[place.at / kWordBytes] = word;
  if (!agent) return;
  Datum datum;
  datum.set(0, kWordBytes, word.bits, word.taint);
  races_.write(warp, actor, place, {.copier = agent}, &cells_[place.at / kWordBytes], datum);
}

}  // namespace tile_verify::ptx
