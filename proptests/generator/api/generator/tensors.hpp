// Lays tensors out in memory, and makes the buffers under them.
#pragma once

#include <functional>

#include "generator/draft.hpp"

namespace tile_verify::generator {

// Past this, a buffer is `random` and costs nothing until it is read.
inline constexpr Index kMostStoredBytes = 8192;

struct LayoutStyle {
  Index alignment = 1;  // Of every stride that is padded, and of the offset.
  bool padded = false;
  bool negative = false;
};

LayoutStyle draw_style(Choices& choose);

// Gives the listed dims, finest first, strides that do not overlap. Returns the stride that a next dim would take.
Index assign_strides(Choices& choose, std::span<Dim* const> finest_first, const LayoutStyle& style, Index stride = 1);

// The same for all dims whose stride is not 0: row-major, or often permuted.
void draw_strides(Choices& choose, std::vector<Dim>& dims, const LayoutStyle& style);

struct Placement {
  Index offset = 0;
  Index values = 0;  // That the buffer must hold.
};

// Mostly exact, so that a read one past either end is a stray one.
Placement draw_placement(Choices& choose, std::span<const Dim> dims, Index alignment = 1);

Index bytes_of(Type type, Index values);
void store_code(Bytes& bytes, Type type, Index index, std::uint64_t code);
BufferId add_buffer(Case& c, std::string_view role, decltype(Buffer::source) source);

// So many values, each the low bits of code(i).
StoredBytes stored_codes(Type type, Index values, const std::function<std::uint64_t(Index)>& code);
BufferId add_codes(Case& c, std::string_view role, Type type, Index values,
                   const std::function<std::uint64_t(Index)>& code);

// One that holds every value from `least` to `most`.
Type draw_index_type(Choices& choose, Index least, Index most);

// An index tensor over these axes that holds `values`, which are listed row-major.
Tensor add_index_tensor(Draft& draft, std::string_view role, std::vector<Dim> dims, std::span<const Index> values);

// One that covers the space along `axes`, with a value drawn for each entry.
Tensor draw_index_tensor(Draft& draft, std::string_view role, std::span<const AxisId> axes,
                         const std::function<Index()>& value);

// An integer that a careless kernel would wrap or truncate.
Index wild_integer(Choices& choose);

}  // namespace tile_verify::generator
