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

inline Side side(Encoded encoded) { return Boxed<Encoded>(std::move(encoded)); }
inline Side side(Tensor tensor) { return side(Encoded{std::move(tensor)}); }

std::vector<Format> gguf_formats();
std::vector<Format> planar_formats();

}  // namespace tile_verify
