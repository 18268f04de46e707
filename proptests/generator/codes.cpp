#include "codes.hpp"

#include "generator/tensors.hpp"
#include "model/paging.hpp"
#include "model/parts.hpp"

namespace tile_verify::generator {
namespace {

// Mantissa bits below the exponent; none for an integer.
std::optional<int> mantissa_bits(Type type) {
  switch (type) {
    case Type::E8M0: return 0;
    case Type::E2M1: return 1;
    case Type::E5M2: return 2;
    case Type::E4M3: return 3;
    case Type::BF16: return 7;
    case Type::F16: return 10;
    case Type::F32: return 23;
    default: return std::nullopt;
  }
}

// A float within a few binades of 1, or a small integer.
std::uint64_t moderate_code(Choices& choose, Type type) {
  const int bits = bits_of(type);
  const auto mantissa = mantissa_bits(type);
  if (bits <= 4) return choose.bits();
  if (!mantissa) return static_cast<std::uint64_t>(choose.between(is_unsigned(type) ? 1 : -100, 100));
  if (type == Type::E8M0) return static_cast<std::uint64_t>(choose.between(122, 131));
  const Index bias = (Index{1} << (bits - *mantissa - 2)) - 1;
  const auto exponent = static_cast<std::uint64_t>(bias + choose.between(-4, 2));
  const std::uint64_t rest = choose.bits();
  return (rest >> 63) << (bits - 1) | exponent << *mantissa | (rest & ((1U << *mantissa) - 1));
}

// An f32 at or beside the midpoint of two f16 or bf16 values, or where f16 overflows or goes subnormal.
std::uint64_t rounding_code(Choices& choose) {
  if (choose.chance(25)) {
    const auto edge =
        choose.one_of<std::uint64_t>({0x477FF000, 0x33000000, 0x33C00000, 0x387FE000, 0x7F7F8000, 0x8000});
    return edge + static_cast<std::uint64_t>(choose.between(-1, 1));
  }
  const int dropped = choose.one_of({13, 16});
  const std::uint64_t midpoint = (moderate_code(choose, Type::F32) >> dropped << dropped) | 1U << (dropped - 1);
  return midpoint + static_cast<std::uint64_t>(choose.one_of({0, 0, 1, -1}));
}

// Zeros, subnormals, extremes, infinities and NaN of either sign; for integers, the ends of the range and f32's ties.
std::uint64_t special_code(Choices& choose, Type type) {
  if (type == Type::F32 && choose.chance(70)) return rounding_code(choose);
  const std::uint64_t top = std::uint64_t{1} << (bits_of(type) - 1);
  const std::uint64_t one = std::uint64_t{1} << mantissa_bits(type).value_or(0);
  const std::uint64_t sign = choose.chance(50) ? top : 0;
  if (is_integer(type) && choose.chance(30))
    return choose.one_of<std::uint64_t>({257, 259, 2049, 2051, 0x1000001, 0x1000003});
  return sign | choose.one_of<std::uint64_t>({0, 1, one - 1, one, top - one - 1, top - one, top - 1});
}

std::optional<std::uint64_t> nan_code(Type type) {
  if (is_integer(type) || type == Type::E2M1) return std::nullopt;
  return ~std::uint64_t{0};
}

void poison(Case& c, const Tensor& tensor, std::uint64_t nan) {
  Buffer& buffer = c.buffer(tensor.buffer);
  Bytes bytes(static_cast<std::size_t>(buffer.size()), static_cast<std::uint8_t>(nan));
  const model::AxisSet named = model::axes_of(tensor.dims);
  Coords edges = c.space.extents();
  // No window's tensor names the last axis, so a tensor that ignores it is read the same way all along a row.
  if (!named.contains(c.space.last()) && !(c.operand.paging && c.operand.paging->position == c.space.last())) {
    edges[c.space.last()] = 1;
  }
  model::for_each_cell(c.space, Coords{}, edges, [&](const Coords& x) {
    const model::Place place = model::operand_place(c, x);
    if (place.masked.meets(named)) return;
    const Index index = model::index_of(tensor, place.a);
    store_code(bytes, tensor.type, index, model::code_at(buffer, tensor.type, index));
  });
  buffer.source = StoredBytes::owning(std::move(bytes));
}

}  // namespace

void fill_tensor(Draft& draft, Tensor& tensor, std::string_view role, Content content, Index alignment) {
  Choices& choose = draft.choose;
  const Type type = tensor.type;
  const Placement placement = draw_placement(choose, tensor.dims, alignment);
  tensor.offset = placement.offset;
  const Index bytes = bytes_of(type, placement.values);
  const bool mostly_random = content == Content::Operand && type != Type::F32;
  if (bytes > kMostStoredBytes || bits_of(type) <= 4 || choose.chance(mostly_random ? 70 : 8)) {
    tensor.buffer = add_buffer(draft.c, role, RandomBytes{choose.bits() >> 40, bytes});
    return;
  }
  const int special_percent = content == Content::Operand ? 40 : choose.one_of({0, 0, 20});
  tensor.buffer = add_codes(draft.c, role, type, placement.values, [&](Index) {
    return choose.chance(special_percent) ? special_code(choose, type) : moderate_code(choose, type);
  });
}

F32 draw_number(Choices& choose) {
  if (choose.chance(10))
    return {choose.one_of<std::uint32_t>(
        {0, 0x80000000, 0x3F800000, 0xBF800000, 0x00400000, 0x0D000000, 0x71000000, 0x7F800000})};
  return {static_cast<std::uint32_t>(moderate_code(choose, Type::F32))};
}

void poison_unused_memory(Draft& draft) {
  model::for_each_value_tensor(std::as_const(draft.c), [&](const Tensor& tensor, const model::Path&) {
    const auto nan = nan_code(tensor.type);
    if (nan && draft.c.buffer(tensor.buffer).size() <= kMostStoredBytes) poison(draft.c, tensor, *nan);
  });
}

}  // namespace tile_verify::generator
