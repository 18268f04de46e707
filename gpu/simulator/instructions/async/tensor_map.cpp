// Making tensor maps, on the host and on the device.
#include "instructions/async/tensor_map.hpp"

#include "instructions/async/operands.hpp"

#include <fmt/format.h>

namespace tile_verify::simulator {

std::optional<TensorMap> tiled_tensor_map(const TiledTensor& tensor) {
  constexpr std::uint32_t kPlain128 = 3;  // The driver's later swizzles are this one with another atomicity.
  if (tensor.rank == 0 || tensor.rank > TensorMap::kMostAxes || tensor.data_type > 15 || tensor.interleave > 2 ||
      tensor.swizzle > 6 || tensor.fill > 1 || !tensor.extents || !tensor.box || !tensor.steps ||
      (tensor.rank > 1 && !tensor.strides)) {
    return std::nullopt;
  }
  // The driver has f64, bf16 and flushing f32 where PTX has flushing f32, f64 and bf16.
  const std::uint32_t type = tensor.data_type;
  TensorMap map{.address = tensor.address,
                .last_axis = static_cast<std::uint8_t>(tensor.rank - 1),
                .element_type = static_cast<std::uint8_t>(type == 10               ? 8
                                                          : type == 8 || type == 9 ? type + 1
                                                                                   : type),
                .interleave = static_cast<std::uint8_t>(tensor.interleave),
                .swizzle = static_cast<std::uint8_t>(std::min(tensor.swizzle, kPlain128)),
                .swizzle_atomicity = static_cast<std::uint8_t>(std::max(tensor.swizzle, kPlain128) - kPlain128),
                .fills_with_nan = static_cast<std::uint8_t>(tensor.fill)};
  for (std::uint32_t axis = 0; axis < tensor.rank; ++axis) {
    if (tensor.extents[axis] - 1 > UINT32_MAX || tensor.steps[axis] > UINT8_MAX) return std::nullopt;
    map.extents[axis] = static_cast<std::uint32_t>(tensor.extents[axis]);
    map.box[axis] = tensor.box[axis];
    map.steps[axis] = static_cast<std::uint8_t>(tensor.steps[axis]);
    if (axis > 0) map.strides[axis - 1] = tensor.strides[axis - 1];
  }
  return ptx::flaw_of(map).empty() ? std::optional(map) : std::nullopt;
}

}  // namespace tile_verify::simulator

namespace tile_verify::ptx {
namespace tensor_maps {

struct Field {
  std::string_view name;
  std::size_t offset;
  std::size_t bytes;
  std::size_t count = 0;  // 0: it takes no index.
};

constexpr Field kFields[] = {
    {"global_address", offsetof(TensorMap, address), 8},
    {"global_stride", offsetof(TensorMap, strides), 8, 4},
    {"global_dim", offsetof(TensorMap, extents), 4, 5},
    {"box_dim", offsetof(TensorMap, box), 4, 5},
    {"element_stride", offsetof(TensorMap, steps), 1, 5},
    {"rank", offsetof(TensorMap, last_axis), 1},
    {"elemtype", offsetof(TensorMap, element_type), 1},
    {"interleave_layout", offsetof(TensorMap, interleave), 1},
    {"swizzle_mode", offsetof(TensorMap, swizzle), 1},
    {"swizzle_atomicity", offsetof(TensorMap, swizzle_atomicity), 1},
    {"fill_mode", offsetof(TensorMap, fills_with_nan), 1},
};

void decode_replace(Instruction& in) {
  in.require(in.take("tile") && in.take("b1024"));
  const auto* field = std::ranges::find_if(kFields, [&](const Field& each) { return in.take(each.name); });
  in.require(field != std::end(kFields));
  const Type type = in.take_type({Type::B32, Type::B64});
  in.expect_operands(field->count != 0 ? 3 : 2);
  const u64 index = field->count != 0 ? in.literal(1) : 0;
  if (index > 4) in.malformed("takes an axis from 0 to 4");
  Term target = register_term(generic_address(in, 0, in.take_space()));
  target.displacement = static_cast<s64>(field->offset + index * field->bytes);
  // No copy uses a fifth stride.
  if (field->count != 0 && index == field->count) target.displacement = offsetof(TensorMap, unused);
  in.lower_to(fmt::format("st.b{}", 8 * field->bytes),
              {{.terms = {target}, .is_address = true}, {{register_term(in.source(in.operand_count() - 1, type))}}});
}

// The warp copies a map as one.
void publish(Warp& warp, const Op& op, Mask lanes) {
  matrix::require_whole_warp(warp, op, lanes);
  use_as_addresses(warp, op, lanes);
  warp.views.synchronize_warp();
  for (std::size_t at = 0; at < sizeof(TensorMap); at += kPieceBytes) {
    Datum piece;
    read(warp, warp.actor(0, op), place_in(warp, op.source(1), 0) + at, kPieceBytes, piece);
    write(warp, warp.actor(0, op), place_in(warp, op.source(0), 0) + at, kPieceBytes, piece);
  }
  warp.views.synchronize_warp();
  warp.views.fence(lanes, op.order);
}

void decode_tensormap(Instruction& in) {
  if (in.take("replace")) return decode_replace(in);
  in.require(in.take("cp_fenceproxy") && in.take("tensormap::generic") && in.take("sync") && in.take("aligned"));
  in.expect_operands(3);
  in.require(in.literal(2) == sizeof(TensorMap));
  const Slot to = generic_address(in, 0, in.take_space());
  const Slot from = generic_address(in, 1, in.take_space());
  const Order order = take_order(in);
  in.collective(publish, {}, {to, from}, in.constant(kAllLanes)).order = order;
}

constexpr Mnemonic kMnemonics[] = {{"tensormap", decode_tensormap}};

}  // namespace tensor_maps

std::span<const Mnemonic> tensor_map_mnemonics() { return tensor_maps::kMnemonics; }

std::optional<Type> element_type_of(const TensorMap& map) {
  using enum Type;
  constexpr Type kTypes[] = {U8, U16, U32, S32, U64, S64, F16, F32, F32, F64, BF16, TF32, TF32};
  return map.element_type < std::size(kTypes) ? std::optional(kTypes[map.element_type]) : std::nullopt;
}

bool flushes_subnormals(const TensorMap& map) { return map.element_type == 8 || map.element_type == 12; }

std::string_view flaw_of(const TensorMap& map) {
  if (map.last_axis >= TensorMap::kMostAxes || map.element_type > 15 || map.interleave > 2 || map.swizzle > 4) {
    return "its bytes are no tensor map";
  }
  const std::uint64_t alignment = map.interleave == 2 ? 32 : 16;
  if (map.address % alignment != 0) return "its tensor's address is misaligned";
  if (map.interleave != 0 && map.last_axis < 2) return "an interleaved tensor needs three axes";
  for (int axis = 0; axis <= map.last_axis; ++axis) {
    if (map.box[axis] == 0 || map.box[axis] > 256) return "a side of its box is not from 1 to 256";
    if (map.steps[axis] == 0 || map.steps[axis] > 8) return "an element stride is not from 1 to 8";
    if (axis > 0 && (map.strides[axis - 1] % alignment != 0 || map.strides[axis - 1] >> 40 != 0)) {
      return "a stride is misaligned or too large";
    }
  }
  const std::optional<Type> type = element_type_of(map);
  if (map.fills_with_nan != 0 && !(type && is_float(*type))) return "only floats can be filled with NaN";
  if (!type || map.interleave != 0) return {};
  const std::uint32_t row_bytes = map.box[0] * bytes_of(*type);
  if (row_bytes % kPieceBytes != 0) return "a row of its box is no multiple of 16 bytes";
  if (map.swizzle != 0 && row_bytes > swizzle_bytes_of(map)) return "a row of its box is wider than its swizzle";
  return {};
}

}  // namespace tile_verify::ptx
