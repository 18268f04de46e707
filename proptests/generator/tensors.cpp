#include "generator/tensors.hpp"

#include <algorithm>
#include <cstring>

#include "model/tensor.hpp"

namespace tile_verify::generator {
namespace {

bool holds(Type type, Index value) {
  const std::uint64_t mask = ~std::uint64_t{0} >> (64 - bits_of(type));
  return model::integer_of_code(type, static_cast<std::uint64_t>(value) & mask) == value;
}

// A case file lists these as numbers.
bool is_listable(Type type) { return is_integer(type) && bits_of(type) >= 8; }

}  // namespace

LayoutStyle draw_style(Choices& choose) { return {.padded = choose.chance(35), .negative = choose.chance(12)}; }

Index assign_strides(Choices& choose, std::span<Dim* const> finest_first, const LayoutStyle& style, Index stride) {
  for (Dim* dim : finest_first) {
    if (style.padded && choose.chance(50)) stride += style.alignment * choose.between(1, 3);
    dim->stride = style.negative && choose.chance(50) ? -stride : stride;
    stride *= std::max<Index>(dim->extent, 1);
  }
  return stride;
}

void draw_strides(Choices& choose, std::vector<Dim>& dims, const LayoutStyle& style) {
  std::vector<Dim*> order;
  for (Dim& dim : dims | std::views::reverse) {
    if (dim.stride != 0) order.push_back(&dim);
  }
  if (choose.chance(35)) choose.shuffle(order);
  assign_strides(choose, order, style);
}

Placement draw_placement(Choices& choose, std::span<const Dim> dims, Index alignment) {
  Placement placement{.offset = choose.chance(30) ? alignment * choose.between(1, 5) : 0};
  Index above = 0;
  for (const Dim& dim : dims) {
    if (dim.extent == 0) return {};
    (dim.stride < 0 ? placement.offset : above) += (dim.extent - 1) * std::abs(dim.stride);
  }
  placement.values = placement.offset + above + 1 + (choose.chance(15) ? choose.between(1, 9) : 0);
  return placement;
}

Index bytes_of(Type type, Index values) { return ceil_div(values * bits_of(type), 8); }

void store_code(Bytes& bytes, Type type, Index index, std::uint64_t code) {
  const int bits = bits_of(type);
  std::uint8_t& first = bytes[static_cast<std::size_t>(index * bits / 8)];
  if (bits >= 8) {
    std::memcpy(&first, &code, static_cast<std::size_t>(bits / 8));
    return;
  }
  const Index shift = index * bits % 8;
  const unsigned mask = ((1U << bits) - 1) << shift;
  first = static_cast<std::uint8_t>((first & ~mask) | (code << shift & mask));
}

BufferId add_buffer(Case& c, std::string_view role, decltype(Buffer::source) source) {
  std::string name(role);
  if (std::ranges::count(c.buffers, name, &Buffer::name) > 0) name += std::to_string(c.buffers.size());
  return c.add_buffer({std::move(name), std::move(source)});
}

StoredBytes stored_codes(Type type, Index values, const std::function<std::uint64_t(Index)>& code) {
  Bytes bytes(static_cast<std::size_t>(bytes_of(type, values)));
  for (Index i = 0; i < values; ++i) store_code(bytes, type, i, code(i));
  return StoredBytes::owning(std::move(bytes), is_listable(type) ? std::optional(type) : std::nullopt);
}

BufferId add_codes(Case& c, std::string_view role, Type type, Index values,
                   const std::function<std::uint64_t(Index)>& code) {
  return add_buffer(c, role, stored_codes(type, values, code));
}

Type draw_index_type(Choices& choose, Index least, Index most) {
  using enum Type;
  const Type drawn = choose.chance(50) ? choose.one_of({I64, I64, U32, I16, U16, I8, U8, I4, U4, U2, I2, U1}) : I32;
  for (Type type : {drawn, I32}) {
    if (holds(type, least) && holds(type, most)) return type;
  }
  return I64;
}

Tensor add_index_tensor(Draft& draft, std::string_view role, std::vector<Dim> dims, std::span<const Index> values) {
  Choices& choose = draft.choose;
  const auto [least, most] = values.empty() ? std::ranges::min_max_result<Index>{0, 0} : std::ranges::minmax(values);
  Tensor tensor{.type = draw_index_type(choose, least, most), .dims = std::move(dims)};
  draw_strides(choose, tensor.dims, draw_style(choose));
  const Placement placement = draw_placement(choose, tensor.dims);
  tensor.offset = placement.offset;

  // Padding holds -1, which no kernel should mistake for an entry.
  std::vector<Index> stored(static_cast<std::size_t>(placement.values), -1);
  for (Index i = 0; i < std::ssize(values); ++i) {
    Index index = tensor.offset;
    Index rest = i;
    for (const Dim& dim : tensor.dims | std::views::reverse) {
      index += rest % dim.extent * dim.stride;
      rest /= dim.extent;
    }
    stored[static_cast<std::size_t>(index)] = values[static_cast<std::size_t>(i)];
  }
  tensor.buffer = add_codes(draft.c, role, tensor.type, placement.values,
                            [&](Index i) { return static_cast<std::uint64_t>(stored[static_cast<std::size_t>(i)]); });
  return tensor;
}

Tensor draw_index_tensor(Draft& draft, std::string_view role, std::span<const AxisId> axes,
                         const std::function<Index()>& value) {
  std::vector<Dim> dims;
  Index count = 1;
  for (AxisId axis : axes) {
    const Index extent = draft.c.space[axis].extent;
    const Index inner = draft.choose.chance(12) ? draft.choose.between(2, 3) : 1;
    dims.push_back({axis, ceil_div(extent, inner), 1});
    if (inner > 1) dims.push_back({axis, inner, draft.choose.below(2)});
    count *= ceil_div(extent, inner) * inner;
  }
  std::vector<Index> values(static_cast<std::size_t>(count));
  std::ranges::generate(values, value);
  return add_index_tensor(draft, role, std::move(dims), values);
}

Index wild_integer(Choices& choose) {
  constexpr Index k31 = Index{1} << 31;
  return choose.one_of<Index>(
      {-1, k31 - 1, -k31, k31, 2 * k31 - 1, 2 * k31, 2 * k31 + 1, -2 * k31, 65536, kIndexMax, kIndexMin});
}

}  // namespace tile_verify::generator
