// NumPy's .npy files, versions 1 to 3. Every failure is a BadInput; given a path, it names the file.
#pragma once

#include <tile_verify/case.hpp>

#include <filesystem>
#include <string_view>

namespace tile_verify {

struct NpyArray {
  std::string dtype;  // Little-endian, such as "<f4" or "|u1".
  std::vector<Index> shape;
  StoredBytes data;  // Row-major and little-endian, whatever the file stores.
};

NpyArray parse_npy(const StoredBytes& file);
NpyArray read_npy(const std::filesystem::path& path);

// What comes before the elements, for a writer that appends them in pieces.
std::string npy_header(std::string_view dtype, const std::vector<Index>& shape);
void write_npy(const std::filesystem::path& path, std::string_view dtype, const std::vector<Index>& shape,
               std::span<const std::uint8_t> data);

// A case's output. Reading refuses another shape or dtype.
void write_output_npy(const std::filesystem::path& path, const Case& c, std::span<const std::uint8_t> output);
StoredBytes read_output_npy(const std::filesystem::path& path, const Case& c);

// As Python prints it: "(2, 3)" or "(6,)".
std::string shape_text(const std::vector<Index>& shape);

}  // namespace tile_verify
