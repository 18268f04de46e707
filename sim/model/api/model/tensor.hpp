// Tensors: where a coordinate lies in a buffer, and the code there.
#pragma once

#include <tile_verify/case.hpp>

#include <optional>
#include <span>

#include "model/box.hpp"

namespace tile_verify::model {

AxisSet axes_of(std::span<const Dim> dims);

// None along an axis that the dims do not name.
std::optional<Index> bound_of(std::span<const Dim> dims, AxisId axis);

// The sum of digit times stride. `a` lies inside the bounds.
Index offset_of(std::span<const Dim> dims, Coords a);

inline Index index_of(const Tensor& tensor, const Coords& a) { return tensor.offset + offset_of(tensor.dims, a); }

// The least and greatest index that dims reach; none where an extent is 0. Saturates.
std::optional<std::pair<Index, Index>> reach_of(std::span<const Dim> dims, Index offset);

// The whole values of a type that a buffer holds.
inline Index capacity_of(const Buffer& buffer, Type type) { return buffer.size() * 8 / bits_of(type); }

std::uint64_t code_at(const Buffer& buffer, Type type, Index index);
Index integer_of_code(Type type, std::uint64_t code);
Index integer_at(const Case& c, const Tensor& tensor, const Coords& a);
Index integer_at(const Case& c, const IndexSource& source, const Coords& a);

// Whether its codes are found otherwise than by one index from its dims.
inline bool is_gathered(const Encoded& encoded) { return encoded.fields != 1 || encoded.lookup; }
bool has_gathered_tensor(const Case& c);

// Of all its fields, and with `high`.
inline int field_bits(const Encoded& encoded) { return encoded.fields * bits_of(encoded.codes.type); }
inline int code_bits(const Encoded& encoded) {
  return field_bits(encoded) + (encoded.high ? bits_of(encoded.high->type) : 0);
}

// Those that its codes, its `high` or its table name.
AxisSet axes_of(const Encoded& encoded);

// Of the table's entry, and of the value in `codes`, for one field.
Index entry_index(const Lookup& lookup, const Coords& a, int field);
Index field_index(const Case& c, const Encoded& encoded, const Coords& a, int field);

// Its codes and any table, with further dims for all that its fields may reach. Their axes mean nothing.
std::vector<Tensor> tensors_reached(const Encoded& encoded);

}  // namespace tile_verify::model
