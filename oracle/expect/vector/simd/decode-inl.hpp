// From codes to values, and arithmetic on arrays of values.
#if defined(TILE_VERIFY_SIMD_DECODE) == defined(HWY_TARGET_TOGGLE)
#ifdef TILE_VERIFY_SIMD_DECODE
#undef TILE_VERIFY_SIMD_DECODE
#else
#define TILE_VERIFY_SIMD_DECODE
#endif

#include <hwy/highway.h>

#include "vector/simd/floats-inl.hpp"

HWY_BEFORE_NAMESPACE();
namespace tile_verify::vectorised::HWY_NAMESPACE {

template <class T>
HWY_INLINE auto load_codes(const std::uint8_t* codes, Index first) {
  return hn::LoadU(TagOf<T>(), reinterpret_cast<const T*>(codes) + first);
}

template <class T>
HWY_INLINE Ints widened(const std::uint8_t* codes, Index first) {
  return hn::PromoteTo(kInts, load_codes<T>(codes, first));
}

// Each half is exact, so their sum is the only rounding.
HWY_INLINE Floats from_u32(Ints code) {
  const Floats top = hn::ConvertTo(kFloats, hn::And(hn::ShiftRight<16>(code), ints(0xFFFF)));
  return hn::Add(hn::Mul(top, hn::Set(kFloats, 0x1p16F)), hn::ConvertTo(kFloats, hn::And(code, ints(0xFFFF))));
}

// Moved into an f16's fields, an e4m3 reads 2^8 too small, subnormals included.
HWY_INLINE Floats from_e4m3(const std::uint8_t* codes, Index first) {
  const auto extended = hn::PromoteTo(TagOf<std::int16_t>(), load_codes<std::int8_t>(codes, first));
  const Halves moved = hn::ShiftLeft<7>(hn::BitCast(kHalves, extended));
  // The exponent's top bit holds a copy of the sign. This clears it, but sets it for a NaN, whose bits alone carry
  // there.
  const Halves flip = hn::And(hn::Add(moved, hn::Set(kHalves, 1 << 7)), hn::Set(kHalves, 1 << 14));
  return hn::Mul(from_f16(hn::Xor(moved, flip)), hn::Set(kFloats, 0x1p8F));
}

HWY_INLINE Floats from_table16(const float* table, Ints code) {
#if HWY_TARGET == HWY_AVX2
  const auto lane = hn::IndicesFromVec(kFloats, hn::And(code, ints(7)));
  const Floats low = hn::TableLookupLanes(hn::LoadU(kFloats, table), lane);
  const Floats high = hn::TableLookupLanes(hn::LoadU(kFloats, table + 8), lane);
  return hn::IfThenElse(hn::RebindMask(kFloats, hn::Gt(code, ints(7))), high, low);
#else
  return hn::GatherIndex(kFloats, table, hn::And(code, ints(15)));
#endif
}

template <Conversion kConversion>
HWY_INLINE Floats converted(const std::uint8_t* codes, Index i, const float* table) {
  using enum Conversion;
  if constexpr (kConversion == U8) return hn::ConvertTo(kFloats, widened<std::uint8_t>(codes, i));
  if constexpr (kConversion == I8) return hn::ConvertTo(kFloats, widened<std::int8_t>(codes, i));
  if constexpr (kConversion == U16) return hn::ConvertTo(kFloats, widened<std::uint16_t>(codes, i));
  if constexpr (kConversion == I16) return hn::ConvertTo(kFloats, widened<std::int16_t>(codes, i));
  if constexpr (kConversion == U32) return from_u32(load_codes<std::int32_t>(codes, i));
  if constexpr (kConversion == I32) return hn::ConvertTo(kFloats, load_codes<std::int32_t>(codes, i));
  if constexpr (kConversion == E4M3) return from_e4m3(codes, i);
  if constexpr (kConversion == E5M2)
    return from_f16(hn::ShiftLeft<8>(hn::PromoteTo(kHalves, load_codes<std::uint8_t>(codes, i))));
  if constexpr (kConversion == F16) return from_f16(load_codes<std::uint16_t>(codes, i));
  if constexpr (kConversion == BF16) return floats_in(hn::ShiftLeft<16>(widened<std::uint16_t>(codes, i)));
  if constexpr (kConversion == F32) return load_codes<float>(codes, i);
  if constexpr (kConversion == Table16) return from_table16(table, widened<std::uint8_t>(codes, i));
  if constexpr (kConversion == Table256) return hn::GatherIndex(kFloats, table, widened<std::uint8_t>(codes, i));
}

// A quarter of a batch: its codes, and what is done to them.
struct Quarter {
  const std::uint8_t* codes;
  Index first;
  Floats zero, scale, bias;
};

HWY_INLINE Floats next_of(RunValues& run) {
  return hn::Set(kFloats, *std::exchange(run.values, run.values + run.step));
}

HWY_INLINE Quarter start_run(DecodeJob& job) {
  const std::uint8_t* codes = std::exchange(job.codes.bytes, job.codes.bytes + job.codes.run_step);
  return {codes, 0, next_of(job.zero), next_of(job.scale), next_of(job.bias)};
}

template <Index kRun>
HWY_INLINE Quarter quarter_after(Quarter quarter, DecodeJob& job) {
  quarter.first += kQuarter;
  return quarter.first == kRun ? start_run(job) : quarter;
}

template <Conversion kConversion, bool kZero, bool kBias>
HWY_INLINE Floats decoded(const Quarter& quarter, Index i, const float* table) {
  Floats values = converted<kConversion>(quarter.codes, quarter.first + i, table);
  if constexpr (kZero) values = hn::Sub(values, quarter.zero);
  values = hn::Mul(values, quarter.scale);
  if constexpr (kBias) values = hn::Add(values, quarter.bias);
  return values;
}

// A sum of products keeps any NaN, at one instruction for two vectors.
template <Conversion kConversion, bool kZero, bool kBias>
HWY_INLINE void decode_half(const DecodeJob& job, const Quarter& first, const Quarter& second, float* to, Floats& sum) {
  for (Index i = 0; i < kQuarter; i += kLanes) {
    const Floats low = decoded<kConversion, kZero, kBias>(first, i, job.table);
    const Floats high = decoded<kConversion, kZero, kBias>(second, i, job.table);
    if (HWY_UNLIKELY(job.stores == Stores::Streamed)) {
      hn::Stream(low, kFloats, to + i);
      hn::Stream(high, kFloats, to + kQuarter + i);
    } else {
      hn::StoreU(low, kFloats, to + i);
      hn::StoreU(high, kFloats, to + kQuarter + i);
    }
    sum = hn::MulAdd(low, high, sum);
  }
}

// A prefetch may name memory past the output's end, which a pointer sum may not.
HWY_INLINE void prefetch_batch_after(const float* values) {
  constexpr std::uintptr_t kAheadBytes = 2048;
  for (std::uintptr_t line = 0; line < kBatch * sizeof(float); line += 64)
    hwy::Prefetch(std::bit_cast<const float*>(std::bit_cast<std::uintptr_t>(values) + kAheadBytes + line));
}

template <Conversion kConversion, Index kRun, bool kZero, bool kBias>
bool decode(const DecodeJob& given) {
  DecodeJob job = given;  // A copy that no store can alias stays in registers.
  Floats sum = hn::Zero(kFloats);
  Floats other_sum = sum;
  for (float* const end = job.values + job.count; job.values < end; job.values += kBatch) {
    hwy::Prefetch(std::exchange(job.codes.ahead, job.codes.ahead + job.codes.ahead_step));
    if (HWY_UNLIKELY(job.stores == Stores::Prefetched)) prefetch_batch_after(job.values);
    const Quarter first = start_run(job);
    const Quarter second = quarter_after<kRun>(first, job);
    decode_half<kConversion, kZero, kBias>(job, first, second, job.values, sum);
    const Quarter third = quarter_after<kRun>(second, job);
    const Quarter fourth = quarter_after<kRun>(third, job);
    decode_half<kConversion, kZero, kBias>(job, third, fourth, job.values + 2 * kQuarter, other_sum);
  }
  return !hn::AllFalse(kInts, is_nan(hn::Add(sum, other_sum)));
}

// Zero points, biases and short runs go with small unsigned codes. Other types have fewer loops for them.
template <Conversion kConversion, Index kRun>
Kernels::Decode decode_in_runs(const DecodeShape& shape) {
  if constexpr (kConversion == Conversion::U8 || kRun > kQuarter) {
    if (!shape.zero && !shape.bias) return decode<kConversion, kRun, false, false>;
  }
  if constexpr (kConversion == Conversion::U8) {
    if (!shape.bias) return decode<kConversion, kRun, true, false>;
    if (!shape.zero) return decode<kConversion, kRun, false, true>;
  }
  return decode<kConversion, kRun, true, true>;
}

template <Conversion kConversion>
Kernels::Decode decode_with(const DecodeShape& shape) {
  if (shape.run == kQuarter) return decode_in_runs<kConversion, kQuarter>(shape);
  return shape.run == kBatch ? decode_in_runs<kConversion, kBatch>(shape)
                             : decode_in_runs<kConversion, kBatch / 2>(shape);
}

inline Kernels::Decode decode_for(const DecodeShape& shape) {
  using enum Conversion;
  switch (shape.conversion) {
    case U8: return decode_with<U8>(shape);
    case I8: return decode_with<I8>(shape);
    case U16: return decode_with<U16>(shape);
    case I16: return decode_with<I16>(shape);
    case U32: return decode_with<U32>(shape);
    case I32: return decode_with<I32>(shape);
    case E4M3: return decode_with<E4M3>(shape);
    case E5M2: return decode_with<E5M2>(shape);
    case F16: return decode_with<F16>(shape);
    case BF16: return decode_with<BF16>(shape);
    case F32: return decode_with<F32>(shape);
    case Table16: return decode_with<Table16>(shape);
    case Table256: break;
  }
  return decode_with<Table256>(shape);
}

// Each value's last store may spill over, and the next value's first one overwrites that.
inline void repeat(const float* from, Index times, Index count, float* to) {
  for (Index first = 0; first < count; first += times, ++from) {
    const Floats value = hn::Set(kFloats, *from);
    const Index end = std::min(first + times, count);
    for (Index i = first; i < end; i += kLanes) hn::StoreU(value, kFloats, to + i);
  }
}

template <Operation kOperation>
void combine_by(const float* left, const float* right, Index count, float* to) {
  for (Index i = 0; i < count; i += kLanes) {
    const Floats a = hn::LoadU(kFloats, left + i);
    const Floats b = hn::LoadU(kFloats, right + i);
    if constexpr (kOperation == Operation::Subtract) hn::StoreU(hn::Sub(a, b), kFloats, to + i);
    if constexpr (kOperation == Operation::Multiply) hn::StoreU(hn::Mul(a, b), kFloats, to + i);
    if constexpr (kOperation == Operation::Divide) hn::StoreU(hn::Div(a, b), kFloats, to + i);
    if constexpr (kOperation == Operation::Add) hn::StoreU(hn::Add(a, b), kFloats, to + i);
  }
}

inline void combine(Operation operation, const float* left, const float* right, Index count, float* to) {
  switch (operation) {
    case Operation::Subtract: return combine_by<Operation::Subtract>(left, right, count, to);
    case Operation::Multiply: return combine_by<Operation::Multiply>(left, right, count, to);
    case Operation::Divide: return combine_by<Operation::Divide>(left, right, count, to);
    case Operation::Add: return combine_by<Operation::Add>(left, right, count, to);
  }
}

}  // namespace tile_verify::vectorised::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
