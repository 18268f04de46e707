// Finding a kernel in a module, and checking a launch against its signature.
#pragma once

#include "ptx/module.hpp"

#include <span>

namespace tile_verify::ptx {

// Such as "cache::gather<__half, 64>". A name that is not mangled stays as it is.
std::string plain_name(std::string_view mangled);

// `name` is mangled or plain. Throws BadInput, with the candidates, unless it names exactly one kernel.
const Function& find_entry(const Module& module, std::string_view name);

// Whether its own body names an `.extern .shared` array.
bool uses_dynamic_shared(const Module& module, const Function& entry);

struct Shape {
  Dim3 grid{1, 1, 1};
  Dim3 block{1, 1, 1};
  std::uint32_t shared_bytes = 0;  // Dynamic shared memory.
};

inline constexpr std::uint32_t kMostSharedBytes = 227 << 10;  // Of one block, on any GPU so far.

// Throws BadInput for a launch that the driver would refuse.
void check_shape(const Function& entry, const Shape& shape);

// Where each parameter starts in a launch's parameter bytes, and last their size.
std::vector<std::uint64_t> parameter_offsets(const Function& entry);

enum class ValueKind : std::uint8_t { Integer, Float, Pointer, Struct };

struct ArgumentValue {
  ValueKind kind = ValueKind::Integer;
  std::vector<std::uint8_t> bytes;

  static ArgumentValue of(ValueKind kind, std::uint64_t bits, std::size_t size);
};

// The parameter bytes. Throws BadInput where the arguments do not fit the entry's parameters.
std::vector<std::uint8_t> pack_parameters(const Function& entry, std::span<const ArgumentValue> arguments);

}  // namespace tile_verify::ptx
