#include "vector/decoder.hpp"

#include <algorithm>

namespace tile_verify::vectorised {
namespace {

// One core of these Xeons streams to memory more slowly than it writes through its cache.
bool streams_slowly() {
#ifdef __x86_64__
  return __builtin_cpu_is("skylake-avx512") || __builtin_cpu_is("cascadelake") || __builtin_cpu_is("cooperlake");
#else
  return false;
#endif
}

constexpr Index kWideBatchBytes = kBatch * sizeof(std::uint32_t);

std::uint32_t code_in(const std::uint8_t* codes, Index i, int bytes) {
  if (bytes == 1) return codes[i];
  return codes[2 * i] | static_cast<std::uint32_t>(codes[2 * i + 1]) << 8;
}

}  // namespace

Decoder::Decoder(const Program& program, const Tile& tile, const Kernels& kernels, OutputType type)
    : program_(program), kernels_(kernels), tile_cells_(tile.cells()), type_(type) {
  const Index room = round_up(std::max(program.code_room, kWideBatchBytes), kCacheLine);
  const std::size_t bytes = program.floats * sizeof(float) + room + round_up(program.high_room, kCacheLine);
  std::size_t space = bytes + kCacheLine;
  arena_ = std::make_unique<float[]>(space / sizeof(float));
  void* start = arena_.get();
  floats_ = static_cast<float*>(std::align(kCacheLine, bytes, start, space));
  low_ = reinterpret_cast<std::uint8_t*>(floats_ + program.floats);
  high_ = low_ + room;
  for (const Constant& constant : program.constants) floats_[constant.start] = constant.value;
}

void Decoder::decode(const Coords& a, Axes masked, Index cells, std::uint8_t* elements, bool may_stream) {
  const Request request{a, masked, cells};
  const Stage& last = program_.stages.back();
  if (type_ == OutputType::Code) {
    const auto& stage = std::get<DecodeStage>(last.work);
    std::memcpy(elements, codes_of(stage, request, cells).bytes,
                static_cast<std::size_t>(cells * stage.codes.code_bytes()));
    return;
  }
  for (const Stage& stage : std::span(program_.stages).first(program_.stages.size() - 1))
    run(stage, request, floats_of(stage.result));
  float* values = type_ == OutputType::F32 ? reinterpret_cast<float*>(elements) : floats_of(last.result);
  // A tile with a NaN is read back, which costs dear once it has left the cache. Its neighbours are likely to have one.
  const bool streams =
      !streams_slowly() && !may_hold_nan_ && reinterpret_cast<std::uintptr_t>(elements) % kCacheLine == 0;
  const Stores far = streams ? Stores::Streamed : Stores::Prefetched;
  may_hold_nan_ = run(last, request, values, may_stream && type_ == OutputType::F32 ? far : Stores::Cached);
  if (type_ == OutputType::F16) kernels_.to_f16(values, cells, elements);
  if (type_ == OutputType::BF16) kernels_.to_bf16(values, cells, elements);
  if (type_ == OutputType::F32 && may_hold_nan_) kernels_.to_f32(values, cells, elements);
}

// False only where no value is a NaN.
bool Decoder::run(const Stage& stage, const Request& request, float* values, Stores stores) {
  const Index grain = stage.result.grain;
  const Index count = grain == 1 ? request.cells : divide_up(request.cells, grain);
  if (const auto* decode = std::get_if<DecodeStage>(&stage.work)) {
    return decode->kernel({.codes = codes_of(*decode, request, count),
                           .count = count,
                           .table = decode->table.data(),

                           .zero = run_values(decode->zero),
                           .scale = run_values(decode->scale),
                           .bias = run_values(decode->bias),
                           .values = values,
                           .stores = stores});
  }
  if (const auto* combine = std::get_if<CombineStage>(&stage.work)) {
    kernels_.combine(combine->operation, floats_of(combine->left), floats_of(combine->right), count, values);
  } else {
    const Array from = std::get<RepeatStage>(stage.work).from;
    kernels_.repeat(floats_of(from), from.grain / grain, count, values);
  }
  return true;
}

Codes Decoder::codes_of(const DecodeStage& stage, const Request& request, Index count) {
  const Axes named = stage.high ? stage.codes.named() | stage.high->named() : stage.codes.named();
  if ((stage.is_operand ? request.masked : request.masked & named).any()) {
    // Enough for the widest codes of a batch, or for those of a whole tile where they are the output.
    std::memset(low_, 0, static_cast<std::size_t>(std::max(kWideBatchBytes, count * stage.codes.code_bytes())));
    return {low_, 0};
  }
  const Codes low = stage.codes.codes(request.a, count, low_, low_staging_);
  if (!stage.high) return low;
  const Codes high = stage.high->codes(request.a, count, high_, high_staging_);
  if (stage.codes.code_bits() + stage.high->code_bits() > 8) {
    join_wide(stage, low.bytes, high.bytes, count);
    return {reinterpret_cast<const std::uint8_t*>(wide_.data()), stage.run * Index{sizeof(std::uint32_t)}};
  }
  // Both are narrower than a byte, so neither was left in its buffer.
  kernels_.add_high_bits(low_, high.bytes, stage.codes.code_bits(), count);
  return low;
}

void Decoder::join_wide(const DecodeStage& stage, const std::uint8_t* low, const std::uint8_t* high, Index count) {
  const int low_bytes = stage.codes.code_bytes();
  const int high_bytes = stage.high->code_bytes();
  const int shift = stage.codes.code_bits();
  wide_.resize(static_cast<std::size_t>(round_up(count, kBatch)));
  for (Index i = 0; i < count; ++i) wide_[i] = code_in(low, i, low_bytes) | code_in(high, i, high_bytes) << shift;
}

}  // namespace tile_verify::vectorised
