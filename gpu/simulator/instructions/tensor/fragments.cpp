#include "instructions/tensor/fragments.hpp"

namespace tile_verify::ptx::tensor {

void Factor::read(const Warp& warp, std::span<const Slot> slots, int stride, int registers, Coding coding) {
  const int each = std::max(32 / coding.bits, 1);
  const auto slot_of = [&](int r) { return slots[static_cast<std::size_t>(r) * stride]; };
  AlongK<u32> codes;
  codes[0] = {};  // GCC cannot tell that there is a register, and clearing all is slow.
  for (int r = 0; r < registers; ++r) {
    const Lanes& words = warp[slot_of(r)];
    for (int t = 0; t < 4; ++t) {
      std::array<u32, kLines> quarter;
      for (int g = 0; g < kLines; ++g) quarter[g] = static_cast<u32>(words[4 * g + t]);
      for (int i = 0; i < each; ++i) {
        for (int g = 0; g < kLines; ++g) codes[(4 * r + t) * each + i][g] = quarter[g] >> i * coding.bits;
      }
      for (int g = 0; g < kLines && coding.type == Type::F64; ++g) {
        values[4 * r + t][g] = std::bit_cast<double>(words[4 * g + t]);
      }
    }
  }
  depth = 4 * registers * each;
  if (coding.type != Type::F64) decode(codes, depth, coding);
  is_suspect = false;
  for (int r = 0; r < registers; ++r) {
    for (const int lane : LanesOf{warp.tainted_lanes(slot_of(r))}) {
      const Taint taint = warp.taint(slot_of(r), lane);
      for (int i = 0; i < each; ++i) {
        if ((taint.bits >> i * coding.bits & low_bits(coding.bits)) == 0) continue;
        suspect((4 * r + lane % 4) * each + i, lane / 4, taint.origin);
      }
    }
  }
}

void Factor::apply(const LineScales& scales, Coding coding, Panel& by_group) {
  constexpr int kGroups = 4;
  const int count = depth / kGroups;
  AlongK<u32> codes;
  for (int line = 0; line < kLines; ++line) {
    for (int group = 0; group < kGroups; ++group) {
      const int shift = 8 * (group * scales.count / kGroups);
      const auto code = static_cast<u8>(scales.words[line] >> shift);
      if (coding.bits == 8) scale(line, group * count, count, code);
      for (int k = 0; k < count && (scales.taints[line].bits >> shift & 0xFF) != 0; ++k) {
        suspect(group * count + k, line, scales.taints[line].origin);
      }
      codes[group][line] = code & 0x7F;
      by_group.values[group][line] = 1;
      by_group.exponents[group][line] = 0;
      by_group.scale(line, group, 1, code);
    }
  }
  if (scales.are_e4m3) by_group.decode(codes, kGroups, {Type::E4M3, 8});
}

void Accumulator::read(const Warp& warp, std::span<const Slot> slots, Type type) {
  const bool is_packed = type == Type::F16;
  for (int i = 0; i < 2; ++i) {
    const Slot slot = slots[is_packed ? 0 : i];
    const Lanes& words = warp[slot];
    const auto each = [&](const auto& value_of) {
      for (int lane = 0; lane < kWarpSize; ++lane) sums[lane / 4][lane % 4 * 2 + i] = value_of(words[lane]);
    };
    if (type == Type::F16) each([&](u64 word) { return widened(format_of(Type::F16), word >> 16 * i); });
    if (type == Type::F32) each([](u64 word) { return std::bit_cast<float>(static_cast<u32>(word)); });
    if (type == Type::F64) each([](u64 word) { return std::bit_cast<double>(word); });
    if (type == Type::S32) each([](u64 word) { return static_cast<s32>(word); });
    for (const int lane : LanesOf{warp.tainted_lanes(slot)}) {
      const Taint taint = warp.taint(slot, lane);
      if ((taint.bits >> (is_packed ? 16 * i : 0) & low_bits(bits_of(type))) == 0) continue;
      origins[lane / 4][lane % 4 * 2 + i] = taint.origin;
      is_suspect = true;
    }
  }
}

void Accumulator::write(Warp& warp, std::span<const Slot> slots, Type type, bool saturates) const {
  const bool is_packed = type == Type::F16;
  for (int i = 0; i < 2; ++i) {
    const Slot slot = slots[is_packed ? 0 : i];
    Lanes& words = warp.writable(slot);
    const auto each = [&](const auto& word_of) {
      for (int lane = 0; lane < kWarpSize; ++lane) words[lane] = word_of(sums[lane / 4][lane % 4 * 2 + i], words[lane]);
    };
    if (type == Type::F16) {
      each([&](double sum, u64 low) {
        return narrowed(format_of(Type::F16), sum, Rounding::NearestEven) << 16 * i | low * i;
      });
    }
    if (type == Type::F32) each([](double sum, u64) { return to_lane(static_cast<float>(sum)); });
    if (type == Type::F64) each([](double sum, u64) { return to_lane(sum); });
    if (type == Type::S32) {
      each([&](double sum, u64) {
        return static_cast<s64>(saturates ? std::clamp<double>(sum, INT32_MIN, INT32_MAX) : sum);
      });
    }
    if (!is_packed || i == 0) warp.clear_taint(slot, kAllLanes);
    for (int lane = 0; lane < kWarpSize && is_suspect; ++lane) {
      const Origin origin = origins[lane / 4][lane % 4 * 2 + i];
      if (origin == Origin::None) continue;
      const Taint low = warp.taint(slot, lane);
      warp.put(slot, lane, words[lane],
               {low.bits | low_bits(bits_of(type)) << (is_packed ? 16 * i : 0),
                computed(warp.machine.findings.merge(low.origin, origin))});
    }
  }
}

void Accumulator::inherit(Warp& warp, int row, const Factor& rows, const Factor& columns) {
  if (!rows.is_suspect && !columns.is_suspect) return;
  const auto origin_of = [&](const Factor& factor, int line) {
    Origin all = Origin::None;
    Origin last = Origin::None;
    for (int k = 0; k < factor.depth && factor.is_suspect; ++k) {
      const Origin origin = factor.origins[k][line];
      if (origin != Origin::None && origin != std::exchange(last, origin))
        all = warp.machine.findings.merge(all, origin);
    }
    return all;
  };
  const Origin of_row = origin_of(rows, row);
  for (int j = 0; j < kLines; ++j) {
    Origin& origin = origins[row][j];
    origin = warp.machine.findings.merge(origin, warp.machine.findings.merge(of_row, origin_of(columns, j)));
    is_suspect = is_suspect || origin != Origin::None;
  }
}

}  // namespace tile_verify::ptx::tensor
