#include "compile/arguments.hpp"

#include <algorithm>

namespace tile_verify::compile {
namespace {

using ptx::ArgumentValue;
using ptx::ValueKind;

// How many Triton appends depends on its version.
constexpr std::size_t kMostScratchPointers = 2;

struct LaidOut {
  ArgumentValue value;
  std::size_t alignment = 1;
};

LaidOut pointer_to(std::uint64_t address) { return {ArgumentValue::of(ValueKind::Pointer, address, 8), 8}; }

struct ArgumentPacker {
  std::span<const std::uint64_t> buffers;
  std::uint64_t output;

  LaidOut operator()(const BufferArgument& argument) const {
    return pointer_to(buffers[static_cast<std::size_t>(argument.buffer)] + argument.offset);
  }
  LaidOut operator()(const OutputArgument& argument) const { return pointer_to(output + argument.offset); }
  LaidOut operator()(const NullArgument& /*null*/) const { return pointer_to(0); }

  LaidOut operator()(const ScalarArgument& scalar) const {
    using enum ScalarType;
    const ScalarType type = scalar.type;
    const std::size_t size = type == I8 || type == U8                    ? 1
                             : type == I16 || type == U16                ? 2
                             : type == I32 || type == U32 || type == F32 ? 4
                                                                         : 8;
    return {ArgumentValue::of(type == F32 || type == F64 ? ValueKind::Float : ValueKind::Integer, scalar.bits, size),
            size};
  }

  LaidOut operator()(const StructArgument& argument) const {
    LaidOut whole{{.kind = ValueKind::Struct}};
    Bytes& bytes = whole.value.bytes;
    for (const Argument& each : argument.fields) {
      const LaidOut field = std::visit(*this, each);
      bytes.resize(ptx::aligned_up(bytes.size(), field.alignment));
      bytes.insert(bytes.end(), field.value.bytes.begin(), field.value.bytes.end());
      whole.alignment = std::max(whole.alignment, field.alignment);
    }
    bytes.resize(std::max<std::size_t>(ptx::aligned_up(bytes.size(), whole.alignment), 1));
    return whole;
  }
};

bool only_scratch_is_missing(const ptx::Function& entry, std::size_t given) {
  const auto missing = std::span(entry.parameters).subspan(std::min(given, entry.parameters.size()));
  return !missing.empty() && missing.size() <= kMostScratchPointers &&
         std::ranges::all_of(missing, &ptx::Declaration::is_pointer);
}

std::uint32_t saturated(Index value) { return static_cast<std::uint32_t>(std::clamp<Index>(value, 0, UINT32_MAX)); }

ptx::Dim3 dim3_from(const std::array<Index, 3>& size) {
  return {saturated(size[0]), saturated(size[1]), saturated(size[2])};
}

}  // namespace

ptx::Shape shape_of(const UserKernel& kernel, const ptx::Function& entry) {
  const ptx::Shape shape{dim3_from(kernel.grid), dim3_from(kernel.block), saturated(kernel.shared_bytes)};
  ptx::check_shape(entry, shape);
  return shape;
}

Bytes parameters_of(const UserKernel& kernel, const ptx::Function& entry, std::span<const std::uint64_t> buffers,
                    std::uint64_t output) {
  std::vector<ArgumentValue> values;
  values.reserve(entry.parameters.size());
  for (const Argument& argument : kernel.arguments)
    values.push_back(std::visit(ArgumentPacker{buffers, output}, argument).value);
  if (kernel.convention == CallConvention::Triton && only_scratch_is_missing(entry, values.size())) {
    values.resize(entry.parameters.size(), pointer_to(0).value);
  }
  return ptx::pack_parameters(entry, values);
}

}  // namespace tile_verify::compile
