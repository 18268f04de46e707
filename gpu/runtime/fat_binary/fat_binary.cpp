#include "runtime/fat_binary.hpp"

#include <fmt/format.h>
#include <lz4.h>
#include <zstd.h>
#include <tile_verify/refusal.hpp>

#include <algorithm>
#include <charconv>
#include <cstring>

namespace tile_verify::runtime {
namespace {

using Span = std::span<const std::uint8_t>;

constexpr std::size_t kLeastEntryHeaderBytes = 64;
constexpr std::uint16_t kPtxEntry = 1;
constexpr std::uint16_t kMachineCodeEntry = 2;
constexpr std::uint64_t kLz4Flag = 0x2000;
constexpr std::uint64_t kZstdFlag = 0x8000;
constexpr std::uint64_t kExactFlag = 0x10'0000;
constexpr std::uint64_t kFamilyFlag = 0x20'0000;
constexpr std::uint64_t kBestLz4Ratio = 255;

void require_intact(bool holds, std::string_view otherwise) {
  if (!holds) throw BadInput(fmt::format("the fat binary is damaged: {}", otherwise));
}

template <class Number>
Number field(Span header, std::size_t offset) {
  Number value = 0;
  std::memcpy(&value, &header[offset], sizeof value);
  return value;
}

Image image_of(Span header, Span payload) {
  const auto flags = field<std::uint64_t>(header, 40);
  const auto architecture = field<std::uint32_t>(header, 28);
  require_intact(architecture < 10'000, "an entry names no architecture");
  const Reach reach = flags & kExactFlag ? Reach::Exact : flags & kFamilyFlag ? Reach::Family : Reach::Newer;
  Image image{.is_ptx = field<std::uint16_t>(header, 0) == kPtxEntry,
              .target = {static_cast<int>(architecture), reach},
              .stored = payload,
              .plain_size = payload.size()};
  if (flags & (kLz4Flag | kZstdFlag)) {
    const auto packed_size = field<std::uint32_t>(header, 16);
    require_intact(packed_size <= payload.size(), "an entry's compressed bytes run past its end");
    image.packing = flags & kZstdFlag ? Packing::Zstd : Packing::Lz4;
    image.stored = payload.first(packed_size);
    image.plain_size = field<std::uint64_t>(header, 56);
  }
  return image;
}

std::string unpack_lz4(const Image& image) {
  require_intact(image.plain_size <= kBestLz4Ratio * image.stored.size(), "its PTX cannot have the stated size");
  std::string text(image.plain_size, '\0');
  const int size = LZ4_decompress_safe(reinterpret_cast<const char*>(image.stored.data()), text.data(),
                                       static_cast<int>(image.stored.size()), static_cast<int>(text.size()));
  require_intact(size == std::ssize(text), "its PTX does not decompress");
  return text;
}

std::string unpack_zstd(const Image& image) {
  const auto stated = ZSTD_getFrameContentSize(image.stored.data(), image.stored.size());
  require_intact(stated == image.plain_size || stated == ZSTD_CONTENTSIZE_UNKNOWN,
                 "its PTX has another size than stated");
  std::string text(image.plain_size, '\0');
  require_intact(ZSTD_decompress(text.data(), text.size(), image.stored.data(), image.stored.size()) == text.size(),
                 "its PTX does not decompress");
  return text;
}

}  // namespace

Target Target::named(std::string_view name) {
  Target target;
  const std::string_view rest = name.substr(name.starts_with("sm_") ? 3 : name.size());
  const auto [end, error] = std::from_chars(rest.data(), rest.data() + rest.size(), target.architecture);
  const std::string_view suffix(end, rest.data() + rest.size());
  if (error != std::errc{} || !(suffix.empty() || suffix == "a" || suffix == "f")) {
    throw BadInput(fmt::format("'{}' is no architecture, such as sm_80", name));
  }
  target.reach = suffix == "a" ? Reach::Exact : suffix == "f" ? Reach::Family : Reach::Newer;
  return target;
}

std::string Target::name() const {
  return fmt::format("sm_{}{}", architecture, reach == Reach::Exact ? "a" : reach == Reach::Family ? "f" : "");
}

bool Target::runs_on(int gpu_architecture) const {
  if (reach == Reach::Exact) return gpu_architecture == architecture;
  return gpu_architecture >= architecture && (reach == Reach::Newer || gpu_architecture / 10 == architecture / 10);
}

bool starts_fat_binary(const void* start) {
  return std::strncmp(static_cast<const char*>(start), "\x50\xED\x55\xBA", 4) == 0;
}

std::uint64_t fat_binary_size(std::span<const std::uint8_t, kFatHeaderBytes> header) {
  require_intact(starts_fat_binary(header.data()), "it does not start with 0xBA55ED50");
  const auto header_size = field<std::uint16_t>(header, 6);
  const auto entries_size = field<std::uint64_t>(header, 8);
  require_intact(header_size >= kFatHeaderBytes && entries_size < std::uint64_t{1} << 36,
                 "its header has no valid size");
  return header_size + entries_size;
}

std::vector<Image> images_in(Span fat_binary) {
  require_intact(fat_binary.size() >= kFatHeaderBytes, "it ends in its header");
  const std::uint64_t size = fat_binary_size(fat_binary.first<kFatHeaderBytes>());
  require_intact(size <= fat_binary.size(), "it is shorter than its header says");
  std::vector<Image> images;
  Span rest = fat_binary.first(size).subspan(field<std::uint16_t>(fat_binary, 6));
  for (std::size_t entries = 0; !rest.empty(); ++entries) {
    if (entries == kMostImages) throw BadInput(fmt::format("the fat binary has more than {} entries", kMostImages));
    require_intact(rest.size() >= kLeastEntryHeaderBytes, "it ends in an entry's header");
    const auto header_size = field<std::uint32_t>(rest, 4);
    const auto payload_size = field<std::uint64_t>(rest, 8);
    require_intact(header_size >= kLeastEntryHeaderBytes && header_size <= rest.size(),
                   "an entry's header has no valid size");
    require_intact(payload_size <= rest.size() - header_size, "an entry runs past its end");
    if (const auto kind = field<std::uint16_t>(rest, 0); kind == kPtxEntry || kind == kMachineCodeEntry) {
      images.push_back(image_of(rest, rest.subspan(header_size, payload_size)));
    }
    rest = rest.subspan(header_size + payload_size);
  }
  return images;
}

std::string text_of(const Image& image) {
  if (std::max<std::uint64_t>(image.plain_size, image.stored.size()) > kMostPtxBytes) {
    throw BadInput(fmt::format("the fat binary holds more than {} MiB of PTX for one GPU", kMostPtxBytes >> 20));
  }
  std::string text = image.packing == Packing::Zstd  ? unpack_zstd(image)
                     : image.packing == Packing::Lz4 ? unpack_lz4(image)
                                                     : std::string(image.stored.begin(), image.stored.end());
  text.resize(std::strlen(text.c_str()));  // It is padded with NULs.
  return text;
}

const Image* best_ptx(std::span<const Image> images, int gpu_architecture) {
  const auto rank = [](const Image& image) { return std::pair(image.target.architecture, image.target.reach); };
  const Image* best = nullptr;
  for (const Image& image : images) {
    if (image.is_ptx && image.target.runs_on(gpu_architecture) && (!best || rank(image) > rank(*best))) best = &image;
  }
  return best;
}

}  // namespace tile_verify::runtime
