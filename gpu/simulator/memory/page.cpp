#include "memory/page.hpp"

#include <cstring>

namespace tile_verify::simulator {
namespace {

std::uint64_t digest_of(const Page& page, const Writtenness& state, std::span<const std::uint8_t> bytes) {
  std::uint64_t digest = page.address;
  for (std::uint32_t offset = page.begin; offset < page.end; ++offset) {
    const unsigned unwritten = state.unwritten_bits(offset);
    const unsigned written = unwritten == 0xFF ? 0 : bytes[offset - page.begin] & ~unwritten;
    digest = (digest ^ digest >> 29 ^ (unwritten << 8 | written)) * 0x9E3779B97F4A7C15;
  }
  return digest;
}

}  // namespace

void Writtenness::set_unwritten_bits(std::uint64_t offset, std::uint8_t bits) {
  if (bits == 0) return unwritten.remove(offset, offset + 1);
  unwritten.add(offset, offset + 1);
  if (bits != 0xFF) written_bits.resize(kPageBytes);
  if (!written_bits.empty()) written_bits[offset] = static_cast<std::uint8_t>(~bits);
}

void Page::read(std::uint64_t offset, std::span<std::uint8_t> into, std::uint8_t unwritten_as) const {
  std::memmove(into.data(), at(offset), into.size());
  if (!unwritten.any_in(offset, offset + into.size())) return;
  for (std::uint8_t& byte : into) {
    const std::uint8_t bits = unwritten_bits(offset++);
    byte = static_cast<std::uint8_t>((byte & ~bits) | (unwritten_as & bits));
  }
}

void Page::leave_footprint(const Streams& streams, Touch touch, const PageSet& touched) {
  for (Footprint& earlier : footprints) {
    const bool is_covered = touch == Touch::Write || touch == earlier.touch;
    if (is_covered && streams.precedes_current(*earlier.work)) earlier.bytes.remove(touched);
  }
  std::erase_if(footprints, [&](const Footprint& each) { return streams.is_settled(*each.work) || !each.bytes.any(); });
  footprints.push_back({streams.current(), touch, touched});
}

void Journal::save(Page& page) {
  const auto [saved, is_new] = saved_.try_emplace(&page);
  if (!is_new) return;
  saved->second.state = page;
  PageSet written{};
  written.add(page.begin, page.end);
  written.remove(page.unwritten);
  if (written.any() || !page.written_bits.empty()) saved->second.bytes.assign(page.data, page.at(page.end));
}

void Journal::roll_back() {
  for (const auto& [page, saved] : saved_) {
    static_cast<Writtenness&>(*page) = saved.state;
    std::ranges::copy(saved.bytes, page->data);
  }
}

std::uint64_t Journal::digest() const {
  std::uint64_t changes = 0;
  for (const auto& [page, saved] : saved_) {
    changes += digest_of(*page, *page, page->bytes()) - digest_of(*page, saved.state, saved.bytes);
  }
  return changes;
}

}  // namespace tile_verify::simulator
