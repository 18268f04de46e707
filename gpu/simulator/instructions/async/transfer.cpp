#include "instructions/async/transfer.hpp"

#include "instructions/async/tensor_map.hpp"
#include "instructions/rounding.hpp"

#include <fmt/format.h>

namespace tile_verify::ptx {
namespace {

constexpr u64 kBoxAlignment = 128;
constexpr u64 kMapAlignment = 64;

TensorMap read_map(BulkTransfer& transfer, Place place) {
  transfer.require(place.space == StateSpace::Global, FaultKind::Trap,
                   "a tensor map must lie in global or constant memory, or in a __grid_constant__ parameter");
  transfer.require(place.address % kMapAlignment == 0, FaultKind::Misaligned,
                   "a tensor map must be aligned to 64 bytes");
  std::array<u8, sizeof(TensorMap)> bytes{};
  // The padding may be unwritten.
  for (std::size_t at = 0; at < offsetof(TensorMap, padding); at += kPieceBytes) {
    Datum piece;
    read(transfer.warp, transfer.actor, place + at, kPieceBytes, piece);
    for (const int byte : LanesOf{piece.tainted}) {
      if (at + byte < offsetof(TensorMap, padding))
        transfer.warp.machine.findings.use(piece.origins[byte], Use::Address, transfer.actor);
    }
    std::memcpy(&bytes[at], piece.bytes.data(), kPieceBytes);
  }
  const auto map = std::bit_cast<TensorMap>(bytes);
  if (const std::string_view flaw = flaw_of(map); !flaw.empty()) {
    transfer.require(false, FaultKind::Trap, fmt::format("the tensor map is invalid: {}", flaw));
  }
  const std::optional<Type> type = element_type_of(map);
  if (!type || map.interleave != 0 || map.swizzle > 3 || map.swizzle_atomicity != 0 ||
      (map.swizzle != 0 && map.box[0] * bytes_of(*type) != swizzle_bytes_of(map))) {
    throw Unsupported(
        fmt::format("a tensor map that is packed, interleaved, swizzled in atoms over 16 bytes or narrower "
                    "than its swizzle is not implemented ({})",
                    transfer.warp.machine.program.describe(transfer.op.site)));
  }
  return map;
}

// A box of a tensor, as rows of pieces.
class Box {
 public:
  Box(BulkTransfer& transfer, Place map)
      : transfer_(transfer), map_(read_map(transfer, map)), type_(*element_type_of(map_)) {
    const std::span<const Slot> coordinates = transfer.op.sources().subspan(kBulkRest);
    transfer.require(coordinates.size() == map_.last_axis + 1U, FaultKind::Trap,
                     "the tensor map has another number of axes");
    for (std::size_t axis = 0; axis < coordinates.size(); ++axis) {
      corner_[axis] = static_cast<s32>(transfer.warp[coordinates[axis]][transfer.lane]);
      if (axis > 0) rows_ *= rows_along(axis);
    }
    transfer.require(corner_[0] * size_ % kPieceBytes == 0, FaultKind::Misaligned,
                     "the box must start at a multiple of 16 bytes");
    transfer.require(rows_ * row_bytes_ <= kMostSharedBytes, FaultKind::Trap, "the box is larger than shared memory");
  }

  u64 copy(Place shared, bool loads) {
    transfer_.require(shared.address % kBoxAlignment == 0, FaultKind::Misaligned,
                      "a box in shared memory must be aligned to 128 bytes");
    transfer_.require(loads || std::ranges::min(corner_) >= 0, FaultKind::Trap,
                      "a stored box cannot have a negative coordinate");
    for (u64 row = 0; row < rows_; ++row) {
      const std::optional<u64> start = start_of(row);
      for (u64 byte = 0; byte < row_bytes_; byte += kPieceBytes) {
        const s64 first = corner_[0] + static_cast<s64>(byte) / size_;
        const s64 inside = !start || first < 0 ? 0 : std::clamp<s64>((extent_of(0) - first) * size_, 0, kPieceBytes);
        const Place global{StateSpace::Global, start.value_or(0) + first * size_};
        const Place stage{StateSpace::Shared,
                          swizzled(shared.address + row * row_bytes_ + byte, swizzle_bytes_of(map_))};
        loads ? load(stage, global, static_cast<int>(inside)) : store(global, stage, static_cast<int>(inside));
      }
    }
    return rows_ * row_bytes_;
  }

 private:
  u64 rows_along(std::size_t axis) const { return (map_.box[axis] + map_.steps[axis] - 1) / map_.steps[axis]; }
  s64 extent_of(std::size_t axis) const { return s64{static_cast<u32>(map_.extents[axis] - 1)} + 1; }

  // None for a row outside the tensor.
  std::optional<u64> start_of(u64 row) const {
    u64 address = map_.address;
    for (std::size_t axis = 1; axis <= map_.last_axis; row /= rows_along(axis++)) {
      const s64 coordinate = corner_[axis] + static_cast<s64>(row % rows_along(axis) * map_.steps[axis]);
      if (coordinate < 0 || coordinate >= extent_of(axis)) return std::nullopt;
      address += coordinate * map_.strides[axis - 1];
    }
    return address;
  }

  void load(Place stage, Place global, int inside) {
    Datum piece;
    if (inside == kPieceBytes) transfer_.get(global, kPieceBytes, piece);
    for (int at = 0; at < kPieceBytes && inside < kPieceBytes; at += size_) {
      Datum element;
      element.set(0, size_, map_.fills_with_nan != 0 ? low_bits(8 * size_ - 1) : 0, {});
      if (at < inside) transfer_.get(global + at, size_, element);
      piece.set(at, size_, element.value(0, size_), element.taint_of(0, size_, transfer_.warp.machine.findings));
    }
    for (int at = 0; at < kPieceBytes && type_ == Type::TF32; at += size_) {
      const double value = widened(format_of(Type::F32), piece.value(at, size_), flushes_subnormals(map_));
      piece.set(at, size_, narrowed(format_of(Type::TF32), value, Rounding::NearestEven) << 13, {});
    }
    transfer_.put(stage, kPieceBytes, piece, type_);
  }

  void store(Place global, Place stage, int inside) {
    const int size = inside == kPieceBytes ? kPieceBytes : size_;
    for (int at = 0; at < inside; at += size) {
      Datum part;
      transfer_.get(stage + at, size, part);
      transfer_.put(global + at, size, part, type_ == Type::TF32 ? Type::F32 : type_);
    }
  }

  BulkTransfer& transfer_;
  const TensorMap map_;
  const Type type_;
  const int size_ = bytes_of(type_);
  const u64 row_bytes_ = u64{map_.box[0]} * size_;
  u64 rows_ = 1;
  std::array<s64, TensorMap::kMostAxes> corner_{};
};

}  // namespace

BulkTransfer::BulkTransfer(Warp& issuer, const Op& copy, int issuing_lane, Mbarrier* barrier)
    : warp(issuer),
      op(copy),
      lane(issuing_lane),
      actor(warp.actor(lane, op)),
      barrier_(barrier),
      reader_(barrier ? barrier->copier_for(actor.block)
                      : agent_in(warp.block().async.bulk_reader, warp, Agent::BulkCopy)),
      writer_(barrier ? reader_ : agent_in(warp.block().async.bulk_writer, warp, Agent::BulkCopy)) {}

void BulkTransfer::get(Place from, int size, Datum& into) {
  const bool is_global = from.space == StateSpace::Global;
  if (const u8* bytes = is_global ? warp.machine.global.try_read(from.address, size, size, 1) : nullptr) {
    return copy_access(into.bytes.data(), bytes, size);
  }
  read(warp, actor, from, size, into, {.copier = reader_});
}

void BulkTransfer::put(Place to, int size, const Datum& datum, Type element) {
  if (op.mode.variant == 0) {
    write(warp, actor, to, size, datum, {.copier = writer_});
    return;
  }
  Findings& findings = warp.machine.findings;
  const Manner manner{{.scope = Scope::Gpu, .is_blind = true}, /*is_update=*/true, writer_};
  const Mode mode{.type = element, .variant = static_cast<u8>(op.mode.variant - 1), .ftz = element == Type::F32};
  const int each = bytes_of(element);
  Datum before;
  Datum after;
  read(warp, actor, to, size, before, manner);
  for (int at = 0; at < size; at += each) {
    const Origin origin =
        findings.merge(before.taint_of(at, each, findings).origin, datum.taint_of(at, each, findings).origin);
    after.set(at, each, combined(mode, before.value(at, each), datum.value(at, each)),
              {origin == Origin::None ? 0 : ~u64{0}, computed(origin)});
  }
  write(warp, actor, to, size, after, manner);
}

void BulkTransfer::finish(std::uint64_t bytes) {
  if (!barrier_) return;
  View brought = warp.views.arrive(lane_bit(lane));
  brought.knows |= Knowledge::of_block(reader_, warp.machine.clock.now());
  barrier_->gather(brought);
  barrier_->deliver_bytes(actor, bytes);
}

std::uint64_t copy_run(BulkTransfer& transfer, Place to, Place from) {
  const u64 bytes = static_cast<u32>(transfer.warp[transfer.op.source(kBulkRest)][transfer.lane]);
  transfer.require((to.address | from.address | bytes) % kPieceBytes == 0, FaultKind::Misaligned,
                   "its addresses and its size must be multiples of 16 bytes");
  transfer.require(bytes <= kMostSharedBytes, FaultKind::Trap, "it is larger than shared memory");
  for (u64 at = 0; at < bytes; at += kPieceBytes) {
    Datum piece;
    transfer.get(from + at, kPieceBytes, piece);
    transfer.put(to + at, kPieceBytes, piece, transfer.op.mode.type);
  }
  return bytes;
}

std::uint64_t copy_box(BulkTransfer& transfer, Place to, Place from) {
  const bool loads = transfer.op.mode.space == StateSpace::Shared;
  return Box(transfer, loads ? from : to).copy(loads ? to : from, loads);
}

}  // namespace tile_verify::ptx
