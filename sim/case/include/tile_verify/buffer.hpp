// Named little-endian bytes. Random and filled buffers cost only what is read of them.
#pragma once

#include <tile_verify/space.hpp>
#include <tile_verify/type.hpp>

#include <cstdint>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <variant>
#include <vector>

namespace tile_verify {

using Bytes = std::vector<std::uint8_t>;

// A buffer, by its place in its case.
enum class BufferId : std::uint32_t {};

// Where a buffer's bytes came from, so that a saved case can name a file too large to hold.
struct FileOrigin {
  std::string path;    // Absolute.
  std::string tensor;  // Empty for a .npy file.
};

// Bytes in memory: owned, mapped from a file, or borrowed from the caller. Copies share them.
struct StoredBytes {
  std::span<const std::uint8_t> bytes;
  std::shared_ptr<const void> owner;  // Null where the bytes are borrowed.
  std::optional<Type> values_type;    // Saved as "values" of this type, in place of "hex".
  std::optional<FileOrigin> file;

  static StoredBytes owning(Bytes bytes, std::optional<Type> values_type = {});
  bool operator==(const StoredBytes& other) const;  // By the bytes alone.
};

// 64-bit word i is SplitMix64's i-th output for this seed.
struct RandomBytes {
  std::uint64_t seed = 0;
  Index size = 0;
  bool operator==(const RandomBytes&) const = default;
};

struct FilledBytes {
  Bytes pattern;  // Not empty; repeated and cut to `size`.
  Index size = 0;
  bool operator==(const FilledBytes&) const = default;
};

struct Patch {
  Index offset = 0;  // In bytes.
  Bytes bytes;
  bool operator==(const Patch&) const = default;
};

// What someone's own kernel may do with a buffer.
enum class BufferUse : std::uint8_t {
  ReadOnly,
  Writable,
  Unwritten,  // Writable, and its bytes mean nothing until a kernel has written them.
};

struct Buffer {
  std::string name;
  std::variant<StoredBytes, RandomBytes, FilledBytes> source;
  std::vector<Patch> patches;  // Later ones overwrite earlier ones.
  BufferUse use = BufferUse::ReadOnly;

  Index size() const;
  // The range must lie inside the buffer.
  void read(Index offset, std::span<std::uint8_t> into) const;
  Bytes read_all() const;
  // The bytes themselves, where they are stored and unpatched.
  std::optional<std::span<const std::uint8_t>> view() const;
  bool operator==(const Buffer&) const = default;
};

}  // namespace tile_verify
