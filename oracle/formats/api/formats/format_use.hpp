// One format applied to one case: the tools that a format's description is written with.
#pragma once

#include "formats/catalog.hpp"

#include <initializer_list>

namespace tile_verify {

[[noreturn]] void refuse_shape(const std::string& sentence);

std::vector<Dim> row_major_dims(const Space& space);

// A buffer of this name, or of one like it that is still free.
BufferId add_named_buffer(Case& c, std::string name, StoredBytes bytes);

// One digit of a value's place in its block.
struct Digit {
  Index extent = 1;
  Index stride = 0;
};

class FormatUse {
 public:
  FormatUse(Case& c, const NamedFormat& given);

  const NamedFormat& given() const { return given_; }
  Index group_or(Index usual) const;
  bool has_part(std::string_view name) const { return find_part(name).has_value(); }
  BufferId part(std::string_view name) const;
  BufferId add_codebook(std::string_view what, std::span<const float> values);
  // A table that the format brings, of this type of 8 bits or more. It has no dims yet.
  Tensor add_table(std::string_view what, Type type, std::span<const Index> entries);
  // Dims along the last axis for what is the same in every block. The digits multiply to a block's values.
  std::vector<Dim> in_each_block(std::initializer_list<Digit> digits) const;

  // The main buffer, as codes that lie where the values would.
  Tensor unpacked(Type type) const { return {given_.buffer, type, dims_, offset_}; }
  // A field that starts at this byte of each block of the main buffer. Its digits multiply to the block's values.
  Tensor field(Index block_bytes, Index byte, Type type, std::initializer_list<Digit> digits) const;
  // A part with one value for each group along the last axis: dense, and ordered like the values.
  Tensor grouped(std::string_view part_name, Type type, Index group) const;
  // A part with one value for each group of the flattened space.
  Tensor flat_grouped(std::string_view part_name, Type type, Index group) const;
  Tensor scalar(std::string_view part_name) const { return {part(part_name), Type::F32}; }

  // For a format of matrices, stacked along any axes before the last two.
  Index rows() const;
  AxisId row_axis() const { return static_cast<AxisId>(case_.space.rank() - 2); }
  Index columns() const { return case_.space[case_.space.last()].extent; }
  Tensor matrix(BufferId buffer, Type type, std::initializer_list<Digit> row_digits,
                std::initializer_list<Digit> column_digits, Index values_each) const;

  // extent / block, which must leave no remainder.
  Index whole(Index extent, Index block, std::string_view what) const;

 private:
  std::optional<BufferId> find_part(std::string_view name) const;
  std::size_t line_dim() const;
  void require_row_major() const;

  Case& case_;
  const NamedFormat& given_;
  std::vector<Dim> dims_;
  Index offset_;
};

inline Side number(float value) { return F32::of(value); }
inline Side side(Encoded encoded) { return Boxed<Encoded>(std::move(encoded)); }
inline Side side(Tensor tensor) { return side(Encoded{std::move(tensor)}); }

// GGUF's: each block holds its own scales, and a field is named by its first byte in the block.
struct Blocks {
  FormatUse& use;
  Index values;
  Index bytes;

  Tensor field(Index byte, Type type, std::initializer_list<Digit> digits) const {
    return use.field(bytes, byte, type, digits);
  }
  Side half(Index byte) const { return side(field(byte, Type::F16, {{values, 0}})); }
  // Byte j holds values j and j + 16.
  Tensor split_nibbles(Index byte) const { return field(byte, Type::U4, {{2, 1}, {16, 2}}); }
  // Byte j of each 32 holds values j, j + 32, j + 64 and j + 96.
  Tensor split_pairs(Index byte) const { return field(byte, Type::U2, {{2, 128}, {4, 1}, {32, 4}}); }
  // Byte j holds values j, j + 32, ..., j + 224.
  Tensor split_bits(Index byte) const { return field(byte, Type::U1, {{8, 1}, {32, 8}}); }
};

inline Format gguf_format(std::string_view name, std::string_view type, Encoded (*describe)(FormatUse&), Index block,
                          std::string_view summary, std::string_view held_to = "gguf") {
  return {
      .name = name, .summary = summary, .held_to = held_to, .describe = describe, .block = block, .gguf_type = type};
}

std::vector<Format> gguf_formats();
std::vector<Format> gguf_grid_formats();
std::vector<Format> planar_formats();

}  // namespace tile_verify
