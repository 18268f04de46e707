#include <tile_verify/buffer.hpp>

#include <algorithm>
#include <bit>
#include <cstring>

namespace tile_verify {
namespace {

static_assert(std::endian::native == std::endian::little, "buffers are read as the host's own words");

std::uint64_t random_word(std::uint64_t seed, std::uint64_t i) {
  std::uint64_t z = seed + (i + 1) * 0x9E3779B97F4A7C15;
  z = (z ^ z >> 30) * 0xBF58476D1CE4E5B9;
  z = (z ^ z >> 27) * 0x94D049BB133111EB;
  return z ^ z >> 31;
}

void read_source(const StoredBytes& stored, std::size_t offset, std::span<std::uint8_t> into) {
  std::ranges::copy(stored.bytes.subspan(offset, into.size()), into.begin());
}

void read_source(const RandomBytes& random, std::size_t offset, std::span<std::uint8_t> into) {
  for (std::size_t done = 0; done < into.size();) {
    const std::size_t skipped = (offset + done) % 8;
    const std::uint64_t word = random_word(random.seed, (offset + done) / 8) >> (8 * skipped);
    const std::size_t taken = std::min(8 - skipped, into.size() - done);
    if (taken == 8) {
      std::memcpy(&into[done], &word, 8);
    } else {
      for (std::size_t i = 0; i < taken; ++i) into[done + i] = static_cast<std::uint8_t>(word >> (8 * i));
    }
    done += taken;
  }
}

void read_source(const FilledBytes& filled, std::size_t offset, std::span<std::uint8_t> into) {
  if (filled.pattern.size() == 1) {
    std::ranges::fill(into, filled.pattern[0]);
    return;
  }
  std::size_t phase = offset % filled.pattern.size();
  for (std::uint8_t& byte : into) {
    byte = filled.pattern[phase];
    if (++phase == filled.pattern.size()) phase = 0;
  }
}

Index size_of(const StoredBytes& stored) { return std::ssize(stored.bytes); }
Index size_of(const auto& generated) { return generated.size; }

}  // namespace

StoredBytes StoredBytes::owning(Bytes bytes, std::optional<Type> values_type) {
  auto owner = std::make_shared<const Bytes>(std::move(bytes));
  return {.bytes = *owner, .owner = owner, .values_type = values_type};
}

bool StoredBytes::operator==(const StoredBytes& other) const { return std::ranges::equal(bytes, other.bytes); }

Index Buffer::size() const {
  return std::visit([](const auto& form) { return size_of(form); }, source);
}

void Buffer::read(Index offset, std::span<std::uint8_t> into) const {
  std::visit([&](const auto& form) { read_source(form, static_cast<std::size_t>(offset), into); }, source);
  for (const Patch& patch : patches) {
    const Index first = std::max(offset, patch.offset);
    const Index end = std::min(offset + std::ssize(into), patch.offset + std::ssize(patch.bytes));
    if (first < end)
      std::copy_n(patch.bytes.begin() + (first - patch.offset), end - first, into.begin() + (first - offset));
  }
}

Bytes Buffer::read_all() const {
  Bytes bytes(static_cast<std::size_t>(size()));
  read(0, bytes);
  return bytes;
}

std::optional<std::span<const std::uint8_t>> Buffer::view() const {
  const auto* stored = std::get_if<StoredBytes>(&source);
  if (stored == nullptr || !patches.empty()) return std::nullopt;
  return stored->bytes;
}

}  // namespace tile_verify
