#include "model/tensor.hpp"

#include "model/parts.hpp"
#include "support/integers.hpp"

namespace tile_verify::model {

AxisSet axes_of(std::span<const Dim> dims) {
  AxisSet axes;
  for (const Dim& dim : dims) axes.insert(dim.axis);
  return axes;
}

std::optional<Index> bound_of(std::span<const Dim> dims, AxisId axis) {
  std::optional<Index> bound;
  for (const Dim& dim : dims) {
    if (dim.axis == axis) bound = saturating_mul(bound.value_or(1), dim.extent);
  }
  return bound;
}

Index offset_of(std::span<const Dim> dims, Coords a) {
  Index offset = 0;
  for (const Dim& dim : dims | std::views::reverse) {
    offset += a[dim.axis] % dim.extent * dim.stride;
    a[dim.axis] /= dim.extent;
  }
  return offset;
}

std::optional<std::pair<Index, Index>> reach_of(std::span<const Dim> dims, Index offset) {
  std::pair reach{offset, offset};
  for (const Dim& dim : dims) {
    if (dim.extent == 0) return std::nullopt;
    Index& end = dim.stride < 0 ? reach.first : reach.second;
    end = saturating_add(end, saturating_mul(dim.extent - 1, dim.stride));
  }
  return reach;
}

std::uint64_t code_at(const Buffer& buffer, Type type, Index index) {
  const int bits = bits_of(type);
  const Index first_bit = index * bits;
  std::array<std::uint8_t, 8> bytes{};
  buffer.read(first_bit / 8, std::span(bytes).first(static_cast<std::size_t>(ceil_div(bits, 8))));
  const auto word = std::bit_cast<std::uint64_t>(bytes);
  return bits < 8 ? word >> (first_bit % 8) & ((1U << bits) - 1) : word;
}

Index integer_of_code(Type type, std::uint64_t code) {
  if (is_unsigned(type)) return static_cast<Index>(code);
  const int unused = 64 - bits_of(type);
  return static_cast<Index>(code << unused) >> unused;
}

Index integer_at(const Case& c, const Tensor& tensor, const Coords& a) {
  return integer_of_code(tensor.type, code_at(c.buffer(tensor.buffer), tensor.type, index_of(tensor, a)));
}

Index integer_at(const Case& c, const IndexSource& source, const Coords& a) {
  const auto* tensor = std::get_if<Tensor>(&source);
  return tensor != nullptr ? integer_at(c, *tensor, a) : std::get<Index>(source);
}

bool has_gathered_tensor(const Case& c) {
  bool found = false;
  for_each_encoded(c, [&](const Encoded& encoded, const Path&, std::size_t) { found |= is_gathered(encoded); });
  return found;
}

AxisSet axes_of(const Encoded& encoded) {
  AxisSet named = axes_of(encoded.codes.dims);
  if (encoded.high) named.insert(axes_of(encoded.high->dims));
  if (encoded.lookup) named.insert(axes_of(encoded.lookup->table.dims));
  return named;
}

Index entry_index(const Lookup& lookup, const Coords& a, int field) {
  return index_of(lookup.table, a) + (lookup.scattered ? field : 0);
}

Index field_index(const Case& c, const Encoded& encoded, const Coords& a, int field) {
  const Index first = index_of(encoded.codes, a);
  if (!encoded.lookup) return first + field;
  const Lookup& lookup = *encoded.lookup;
  const Type type = lookup.table.type;
  const Index entry =
      integer_of_code(type, code_at(c.buffer(lookup.table.buffer), type, entry_index(lookup, a, field)));
  const Index digit = entry >= 0 && entry < lookup.extent ? entry : lookup.extent - 1;
  return first + digit * lookup.stride + (lookup.scattered ? 0 : field);
}

std::vector<Tensor> tensors_reached(const Encoded& encoded) {
  std::vector<Tensor> tensors{encoded.codes};
  if (encoded.lookup) {
    tensors[0].dims.push_back({AxisId{}, encoded.lookup->extent, encoded.lookup->stride});
    tensors.push_back(encoded.lookup->table);
  }
  tensors[encoded.lookup && encoded.lookup->scattered ? 1 : 0].dims.push_back({AxisId{}, encoded.fields, 1});
  return tensors;
}

}  // namespace tile_verify::model
