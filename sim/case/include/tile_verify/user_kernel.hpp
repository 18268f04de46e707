// Someone's own kernel, run in place of the built-in one.
#pragma once

#include <tile_verify/buffer.hpp>

#include <array>
#include <string>
#include <variant>
#include <vector>

namespace tile_verify {

enum class ScalarType : std::uint8_t { I8, U8, I16, U16, I32, U32, I64, U64, F32, F64 };

struct ScalarArgument {
  ScalarType type = ScalarType::I32;
  std::uint64_t bits = 0;  // The value's own bits, zero-extended.
  bool operator==(const ScalarArgument&) const = default;
};

struct BufferArgument {
  BufferId buffer{};
  Index offset = 0;  // In bytes, up to the buffer's size.
  bool operator==(const BufferArgument&) const = default;
};

struct OutputArgument {
  Index offset = 0;        // In bytes, up to the output's size.
  std::size_t output = 0;  // 1 is the first of the case's `more_outputs`.
  bool operator==(const OutputArgument&) const = default;
};

struct NullArgument {
  bool operator==(const NullArgument&) const = default;
};

struct StructArgument;
using Argument = std::variant<ScalarArgument, BufferArgument, OutputArgument, NullArgument, StructArgument>;

// A struct, laid out as C does.
struct StructArgument {
  std::vector<Argument> fields;
  bool in_memory = false;  // The kernel gets a pointer to it, as to an array of pointers. Otherwise it goes by value.
  bool operator==(const StructArgument&) const;
};

enum class KernelLanguage : std::uint8_t { Cuda, Ptx };

// Triton appends scratch pointers to a kernel's parameters; they are passed as null.
enum class CallConvention : std::uint8_t { Cuda, Triton };

struct UserKernel {
  KernelLanguage language = KernelLanguage::Cuda;
  std::string path;  // Absolute.
  std::vector<std::string> flags;
  std::vector<std::string> include_folders;  // Absolute.
  std::string arch;                          // Such as "sm_90". Empty: sm_80, unless `flags` name a target.
  CallConvention convention = CallConvention::Cuda;
  std::string entry;  // Mangled, or demangled without return type and parameters.
  std::array<Index, 3> grid{1, 1, 1};
  std::array<Index, 3> block{1, 1, 1};
  Index shared_bytes = 0;  // Dynamic shared memory.
  std::vector<Argument> arguments;
  bool cooperative = false;
  std::vector<UserKernel> followed_by;  // Launches that run after this one, over the same buffers.
  bool operator==(const UserKernel&) const;
};

}  // namespace tile_verify
