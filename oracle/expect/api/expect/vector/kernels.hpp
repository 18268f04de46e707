// The loops that are compiled once for each SIMD target. They know nothing of cases.
#pragma once

#include <tile_verify/space.hpp>

#include <array>
#include <cstdint>

namespace tile_verify::vectorised {

// Kernels read and write whole batches, so a count is rounded up to this, and every array has room for that.
inline constexpr Index kBatch = 32;
// A run is the codes under one zero point, scale and bias: a batch, half of one, or a quarter.
inline constexpr Index kQuarter = kBatch / 4;

inline constexpr Index kCacheLine = 64;
inline constexpr Index kWindowBytes = 16;
inline constexpr Index kGroupBytes = 2 * kWindowBytes;
inline constexpr std::size_t kMaxWindows = 4;
inline constexpr std::uint8_t kNotFromThisWindow = 0x80;

// How to make 32 bytes of codes. Each half is picked out of a few 16-byte windows of the buffer.
struct ShuffleGroup {
  std::array<std::array<std::uint8_t, kGroupBytes>, kMaxWindows> picks;
  std::array<std::uint8_t, kGroupBytes> field_masks;  // Which bits of a picked byte are the code.
  std::array<std::array<Index, 2>, kMaxWindows> window_starts;
};

// The groups make one period of the codes; the next period lies `step` bytes on.
struct ShuffleJob {
  const std::uint8_t* bytes;
  Index origin;  // What the windows' starts count from.
  const ShuffleGroup* groups;
  Index group_count;
  Index periods;
  Index step;
  std::uint8_t* codes;
};

// How a code, in 1, 2 or 4 bytes, becomes a float.
enum class Conversion : std::uint8_t { U8, I8, U16, I16, U32, I32, E4M3, E5M2, F16, BF16, F32, Table16, Table256 };

// A value for each run, or with a step of 0 one for all.
struct RunValues {
  const float* values;
  Index step;
};

// A tile's codes, run by run.
struct Codes {
  const std::uint8_t* bytes;
  Index run_step;  // In bytes.
  // Where the next tile's are likely to be, to bring into the cache meanwhile, so many bytes with each batch.
  const std::uint8_t* ahead = bytes;
  Index ahead_step = 0;
};

// The last two are for an output that outgrows the cache.
enum class Stores : std::uint8_t {
  Cached,
  Prefetched,  // Asks for each cache line well before it is written.
  Streamed,    // Past the cache, to `values` on a cache line. finish_streaming must follow.
};

// values = (converted code - zero) * scale + bias, where each of the three is constant over a run.
struct DecodeJob {
  Codes codes;
  Index count;
  const float* table;
  RunValues zero, scale, bias;
  float* values;
  Stores stores;
};

struct DecodeShape {
  Conversion conversion;
  Index run;
  bool zero;
  bool bias;
};

enum class Operation : std::uint8_t { Subtract, Multiply, Divide, Add };

struct Kernels {
  using Shuffle = void (*)(const ShuffleJob&);
  using Decode = bool (*)(const DecodeJob&);  // False only where no value is a NaN.

  const char* target;
  Shuffle (*shuffle_for)(std::size_t windows, int code_bits);
  Shuffle
      shift;  // For groups whose halves are each one window in its own order, under one field mask. It needs no picks.
  Decode (*decode_for)(const DecodeShape& shape);
  void (*add_high_bits)(std::uint8_t* codes, const std::uint8_t* high, int shift, Index count);
  void (*repeat)(const float* from, Index times, Index count, float* to);  // `count` is that of `to`.
  void (*combine)(Operation operation, const float* left, const float* right, Index count, float* to);
  // These three write the oracle's own NaN in place of any other.
  void (*to_f32)(const float* from, Index count, std::uint8_t* to);
  void (*to_f16)(const float* from, Index count, std::uint8_t* to);
  void (*to_bf16)(const float* from, Index count, std::uint8_t* to);
};

// For the best target that this processor has.
const Kernels& best_kernels();

// Orders this thread's streamed writes before its later ones.
void finish_streaming();

}  // namespace tile_verify::vectorised
