// The coordinates are right, and the address that is made of them is wrong.
#include <fmt/format.h>

#include <numeric>
#include <utility>

#include "hypotheses/hypothesis.hpp"
#include "model/parts.hpp"

namespace tile_verify::diagnosis {
namespace {

// The term of the page, or else of the first dim, which kernels tend to multiply out alone.
Index base_of(const Case& c, const Tensor& tensor, const Place& place) {
  if (tensor.dims.empty()) return 0;
  const AxisId axis = c.operand.paging ? c.operand.paging->sequence : tensor.dims[0].axis;
  Coords a;
  a[axis] = place.a[axis];
  return unbounded_offset(tensor.dims, a);
}

// `values` of a tensor, counted in units of `unit_bits` (0: in values) and held in a Narrow.
template <class Narrow>
Index wrapped(Index values, const Tensor& tensor, Index unit_bits) {
  const Index bits = bits_of(tensor.type);
  const Index unit = unit_bits > 0 ? unit_bits : bits;
  const Index units = wrapping_mul(values, bits) / unit;
  return wrapping_add(values, wrapping_mul(wrapping_add(static_cast<Narrow>(units), -units), unit) / bits);
}

template <class Narrow>
void add_wrapped(Hypotheses& list, std::string_view unit, Index unit_bits) {
  const Case& c = list.of();
  const std::string reason = fmt::format("an offset in {} was held in 32 bits", unit);
  const auto whole = [unit_bits](const Tensor& tensor, const Place&, Index index) {
    return wrapped<Narrow>(index, tensor, unit_bits);
  };
  const auto base_alone = [&c, unit_bits](const Tensor& tensor, const Place& place, Index index) {
    const Index base = base_of(c, tensor, place);
    return index - base + wrapped<Narrow>(base, tensor, unit_bits);
  };
  list.add_misread(Cause::WrappedOffset, reason, {.index = whole});
  list.add_misread(Cause::WrappedOffset, reason, {.index = base_alone});
}

void add_wrapped_offsets(Hypotheses& list) {
  const Case& c = list.of();
  if (std::ranges::all_of(c.buffers, [](const Buffer& buffer) { return buffer.size() < Index{1} << 28; })) return;
  const Index line_bits = c.read.width * bits_of(c.operand.values.codes.type);
  const std::array<std::pair<std::string_view, Index>, 5> units{
      {{"values", 0}, {"bytes", 8}, {"lines", line_bits}, {"32-bit words", 32}, {"bits", 1}}};
  for (std::size_t i = 0; i < units.size(); ++i) {
    const auto [unit, bits] = units[i];
    const auto same_unit = [&](const auto& earlier) { return earlier.second == units[i].second; };
    if (bits == bits_of(c.operand.values.codes.type) && !has_decoding(c.operand.values)) continue;
    if (std::ranges::any_of(std::span(units).first(i), same_unit)) continue;
    add_wrapped<std::uint32_t>(list, unit, bits);
    add_wrapped<std::int32_t>(list, unit, bits);
  }
}

// The places of the dims that move, from the one with the least stride.
std::vector<std::size_t> in_stride_order(std::span<const Dim> dims) {
  std::vector<std::size_t> order(dims.size());
  std::iota(order.rbegin(), order.rend(), 0);
  std::ranges::stable_sort(order, {}, [&](std::size_t i) { return std::abs(dims[i].stride); });
  return order;
}

// The dims with no gaps between them, the first of `order` finest. A dim of stride 0 stays a broadcast.
std::vector<Dim> packed(std::vector<Dim> dims, std::span<const std::size_t> order) {
  Index stride = 1;
  for (std::size_t i : order) {
    if (dims[i].stride != 0) dims[i].stride = std::exchange(stride, wrapping_mul(stride, dims[i].extent));
  }
  return dims;
}

// The strides that a kernel may derive from a shape: for all dims, or for one of them.
std::vector<std::vector<Dim>> derived_dims(const Tensor& tensor) {
  const std::vector<Dim>& dims = tensor.dims;
  std::vector<std::size_t> listed(dims.size());
  std::iota(listed.rbegin(), listed.rend(), 0);
  const std::vector<Dim> row_major = packed(dims, listed);
  const std::vector<Dim> unpadded = packed(dims, in_stride_order(dims));
  std::vector<std::vector<Dim>> all;
  const auto add = [&](const std::vector<Dim>& derived) {
    if (derived != dims && std::ranges::count(all, derived) == 0) all.push_back(derived);
  };
  add(unpadded);
  add(row_major);
  for (std::size_t i = 0; i < dims.size(); ++i) {
    Index others = 1;
    for (std::size_t j = 0; j < dims.size(); ++j) others = wrapping_mul(others, j == i ? 1 : dims[j].extent);
    const Index over_next = i + 1 < dims.size() ? wrapping_mul(dims[i + 1].extent, dims[i + 1].stride) : 1;
    for (Index stride : {row_major[i].stride, unpadded[i].stride, over_next, i == 0 ? others : over_next}) {
      std::vector<Dim> one = dims;
      one[i].stride = stride;
      if (stride != 0 && dims[i].stride != 0 && dims[i].extent > 1) add(one);
    }
  }
  return all;
}

// Digits of one axis that share a byte are fields, and packing them afresh is a mistake of field order.
bool reorders_fields(const Tensor& tensor, std::span<const Dim> derived) {
  for (std::size_t i = 0; i < derived.size(); ++i) {
    const Dim& dim = tensor.dims[i];
    const bool in_a_byte = dim.stride > 0 && dim.stride < 8 / bits_of(tensor.type);
    const bool has_digits = std::ranges::count(tensor.dims, dim.axis, &Dim::axis) > 1;
    if (in_a_byte && has_digits && derived[i].stride != dim.stride) return true;
  }
  return false;
}

void add_derived_strides(Hypotheses& list, const Tensor& tensor) {
  const std::string& name = list.of().buffer(tensor.buffer).name;
  for (std::vector<Dim>& dims : derived_dims(tensor)) {
    if (reorders_fields(tensor, dims)) continue;
    const auto index = [&tensor, dims = std::move(dims)](const Tensor& read, const Place& place, Index right) {
      return &read == &tensor ? wrapping_add(tensor.offset, unbounded_offset(dims, place.a)) : right;
    };
    list.add_misread(Cause::StrideFromShape, fmt::format("a stride of {} was derived from its shape", name),
                     {.index = index});
  }
  if (tensor.offset == 0) return;
  const auto from_start = [&tensor](const Tensor& read, const Place&, Index right) {
    return &read == &tensor ? right - tensor.offset : right;
  };
  list.add_misread(Cause::IgnoredOffset,
                   fmt::format("the offset of {} values into {} was not added", tensor.offset, name),
                   {.index = from_start}, Depth::Symptom);
}

// A vector load that drops the low bits of its address.
void add_aligned_down(Hypotheses& list, Index width) {
  const Case& c = list.of();
  const AxisId last = c.space.last();
  if (model::window_along(c.operand.window, last) == nullptr) return;
  const auto align = [last, width](const Coords& x, Place& place) {
    place.a[last] -= floor_mod(wrapping_add(place.a[last], -x[last]), width);
  };
  list.add_misread(Cause::MisalignedVector,
                   fmt::format("a line of {} values was loaded from the aligned address below it", width),
                   {.windowed = align}, Depth::Symptom);
}

void add_neighbours(Hypotheses& list) {
  const Case& c = list.of();
  std::vector<Misread> ways;
  for (Index step : {1, -1, 2, -2}) {
    for (AxisId axis : c.space.ids()) {
      // The next sequence's cell is no neighbour: it lies on another page.
      const bool is_sequence = c.operand.paging && axis == c.operand.paging->sequence;
      if (is_sequence || !model::axes_of(c.operand.values.codes.dims).contains(axis)) continue;
      ways.push_back({.windowed = [axis, step](const Coords&, Place& place) {
        place.a[axis] = wrapping_add(place.a[axis], step);
      }});
    }
  }
  for (Index step : {1, -1, 2, -2, 4, -4, 8, -8}) {
    ways.push_back({.index = [&c, step](const Tensor& tensor, const Place&, Index right) {
      return &tensor == &c.operand.values.codes ? right + step : right;
    }});
  }
  list.add_choice(Cause::NeighbouringCell, Depth::Vague, "every wrong cell was read that far from its place",
                  std::move(ways));
}

}  // namespace

void add_address_hypotheses(Hypotheses& list) {
  add_wrapped_offsets(list);
  model::for_each_value_tensor(list.of(),
                               [&](const Tensor& tensor, const model::Path&) { add_derived_strides(list, tensor); });
  for (Index width : line_widths(list.of())) add_aligned_down(list, width);
  add_neighbours(list);
}

}  // namespace tile_verify::diagnosis
