#include "families/canvas.hpp"

#include <algorithm>

namespace tile_verify::family {
namespace {

constexpr Index kMaxDenseBytes = Index{1} << 20;
constexpr Index kSparseChunkBytes = 256;

}  // namespace

Canvas::Canvas(Buffer background)
    : background_(std::move(background)),
      size_(background_.size()),
      chunk_bytes_(size_ <= kMaxDenseBytes ? size_ : kSparseChunkBytes) {}

std::uint8_t& Canvas::byte_at(Index offset) {
  if (offset < last_start_ || offset >= last_start_ + std::ssize(last_chunk_)) {
    last_start_ = offset / chunk_bytes_ * chunk_bytes_;
    const auto [chunk, added] = chunks_.try_emplace(last_start_, std::min(chunk_bytes_, size_ - last_start_));
    if (added) background_.read(last_start_, chunk->second);
    last_chunk_ = chunk->second;
  }
  return last_chunk_[static_cast<std::size_t>(offset - last_start_)];
}

void Canvas::put_anywhere(int bits, Index index, std::uint32_t code) {
  const Index first_bit = index * bits;
  for (int done = 0; done < bits; done += 8)
    put_field(byte_at((first_bit + done) / 8), std::min(bits, 8), first_bit % 8, code >> done);
}

Buffer Canvas::finish() && {
  if (chunk_bytes_ == size_ && !chunks_.empty())
    return {background_.name, StoredBytes::owning(std::move(chunks_.begin()->second)), {}, background_.use};
  std::vector<Patch>& patches = background_.patches;
  Index written = 0;
  for (auto& [start, bytes] : chunks_) {
    written += std::ssize(bytes);
    if (!patches.empty() && patches.back().offset + std::ssize(patches.back().bytes) == start) {
      patches.back().bytes.insert(patches.back().bytes.end(), bytes.begin(), bytes.end());
    } else {
      patches.push_back({start, std::move(bytes)});
    }
  }
  // Patches are slower to read than plain bytes, so they are kept only where they save much.
  if (written <= size_ / 8) return std::move(background_);
  return {background_.name, StoredBytes::owning(background_.read_all()), {}, background_.use};
}

}  // namespace tile_verify::family
