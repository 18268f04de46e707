// Launches a PTX kernel on the CPU, over the caller's own memory, with every access checked.
//
//   const PtxResult result = launch_ptx(ptx, "scale", {.grid = {4}, .block = {128}},
//                                       {ptx_input(x), ptx_output(y), 0.5F, 512});
#pragma once

#include <tile_verify/result.hpp>

#include <cstring>
#include <initializer_list>
#include <ranges>
#include <type_traits>

namespace tile_verify {

struct PtxExtents {
  std::uint32_t x = 1;
  std::uint32_t y = 1;
  std::uint32_t z = 1;
};

struct PtxLaunch {
  PtxExtents grid;
  PtxExtents block;
  std::uint32_t shared_bytes = 0;      // Dynamic shared memory.
  std::uint64_t step_limit = 1 << 24;  // Instructions that the warps of one block may execute.
};

// A number, a null pointer, a struct without pointers, or what ptx_input and ptx_output return.
struct PtxArgument {
  enum class Kind : std::uint8_t { Integer, Float, Struct, Null, Input, Output };

  PtxArgument(std::nullptr_t) {}

  template <class T>
    requires std::is_trivially_copyable_v<T> && (!std::is_pointer_v<T>) && (!std::ranges::view<T>)
  PtxArgument(const T& scalar)
      : kind(std::is_floating_point_v<T> ? Kind::Float
             : std::is_class_v<T>        ? Kind::Struct
                                         : Kind::Integer),
        value(sizeof(T)) {
    std::memcpy(value.data(), &scalar, sizeof(T));
  }

  PtxArgument(Kind pointer_kind, std::span<const std::byte> pointee, std::string_view called)
      : kind(pointer_kind), memory(pointee), name(called) {}

  Kind kind = Kind::Null;
  Bytes value;
  std::span<const std::byte> memory;
  std::string name;  // What a fault calls the memory; "args[i]" if empty.
};

// A pointer to memory that the kernel may only read. It sees the first byte at a multiple of 256.
template <std::ranges::contiguous_range Range>
PtxArgument ptx_input(const Range& range, std::string_view name = {}) {
  return {PtxArgument::Kind::Input, std::as_bytes(std::span(range)), name};
}

// Likewise, but it may also write.
template <std::ranges::contiguous_range Range>
PtxArgument ptx_output(Range&& range, std::string_view name = {}) {
  return {PtxArgument::Kind::Output, std::as_writable_bytes(std::span(range)), name};
}

struct PtxResult {
  std::vector<Fault> faults;       // Empty if every check passed.
  std::vector<std::string> notes;  // What qualifies the output, such as an approximate instruction.
  std::uint64_t thread_instructions = 0;
};

// `entry` is mangled, or demangled without return type and parameters. Recent kernels stay decoded between calls.
// Throws BadInput for malformed PTX or arguments that do not fit, and BackendUnavailable for PTX that cannot be run
// here.
PtxResult launch_ptx(std::string_view ptx, std::string_view entry, const PtxLaunch& launch,
                     const std::vector<PtxArgument>& arguments);

}  // namespace tile_verify
