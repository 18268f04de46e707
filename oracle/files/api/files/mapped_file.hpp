// Tensor files are mapped, so that they cost only what is read of them.
#pragma once

#include <tile_verify/buffer.hpp>
#include <tile_verify/refusal.hpp>

#include <filesystem>

namespace tile_verify {

// Throws a BadInput that names the file.
StoredBytes map_file(const std::filesystem::path& path);

// Some of the bytes, which keep the whole alive. The range must lie inside them.
StoredBytes slice_of(const StoredBytes& whole, Index offset, Index size);

// Takes these bytes of a mapped file out of memory. Reading them again brings them back.
void drop_pages(std::span<const std::uint8_t> mapped);

// Runs a parser that knows only bytes, and adds the file's name to its complaint.
auto naming_file(const std::filesystem::path& path, const auto& parse) {
  try {
    return parse();
  } catch (const Refused& refused) {
    throw BadInput(path.string() + ": " + (refused.place().empty() ? "" : refused.place() + ": ") + refused.sentence());
  } catch (const BadInput& error) {
    throw BadInput(path.string() + ": " + error.what());
  }
}

}  // namespace tile_verify
