// What a kernel is given and must produce, as plain data. docs/case-format.md says what it means.
#pragma once

#include <tile_verify/fault_kind.hpp>
#include <tile_verify/level.hpp>
#include <tile_verify/tensor.hpp>
#include <tile_verify/user_kernel.hpp>

#include <optional>
#include <vector>

namespace tile_verify {

enum class Guard : std::uint8_t { Checked, Proved };
enum class Delivery : std::uint8_t { Sync, Async, Bulk };

// How the built-in kernels load. Nothing here changes a value.
struct Read {
  Index width = 1;  // Values in a line.
  Guard guard = Guard::Checked;
  Delivery delivery = Delivery::Sync;
  bool prefetch = false;
  bool operator==(const Read&) const = default;
};

enum class OutputType : std::uint8_t { F32, F16, BF16, Code };
enum class Masked : std::uint8_t { Zero, Untouched, CodeZero };
enum class Initial : std::uint8_t { Unwritten, Zero };

// An output of `size` elements in a row, addressed like a tensor.
struct OutputLayout {
  Index size = 0;
  std::vector<Dim> dims;
  Index offset = 0;
  std::vector<AxisWindow> window;
  bool operator==(const OutputLayout&) const = default;
};

struct Output {
  OutputType type = OutputType::F32;
  Masked masked = Masked::Zero;
  std::optional<OutputLayout> layout;  // Without it: one element a cell, row-major.
  Initial initial = Initial::Unwritten;
  std::optional<BufferId> buffer;  // In place: it is all of this buffer, and starts with its bytes.
  std::string name = "output";
  bool operator==(const Output&) const = default;
};

// A second output of someone's own kernel, such as the V cache beside the K cache.
struct FurtherOutput {
  Space space;
  Operand operand;
  Output output;
  bool operator==(const FurtherOutput&) const = default;
};

struct CodeRange {
  std::uint32_t first = 0;
  std::uint32_t last = 0;  // Inclusive.
  bool operator==(const CodeRange&) const = default;
};

// What a kernel may get away with. By default, nothing.
struct Contract {
  bool any_zero_sign = false;
  bool flushed_subnormals = false;
  bool discarded_reads = false;          // Stray reads that reach no output, address or branch.
  std::optional<CodeRange> scale_codes;  // A cell under a scale code outside this range may hold anything.
  std::vector<Allowance> allow;
  bool operator==(const Contract&) const = default;
};

struct Case {
  Space space;
  std::vector<Level> levels;  // Outermost first. Empty: one tile, as with someone's own kernel.
  Index plane_width = 32;
  std::vector<Buffer> buffers;
  Operand operand;
  Read read;
  Output output;
  Contract contract;
  std::optional<UserKernel> kernel;
  std::vector<FurtherOutput> more_outputs;

  const Buffer& buffer(BufferId id) const { return buffers[static_cast<std::size_t>(id)]; }
  Buffer& buffer(BufferId id) { return buffers[static_cast<std::size_t>(id)]; }
  BufferId add_buffer(Buffer added);
  bool operator==(const Case&) const = default;
};

// Every byte of an unwritten output starts as this.
inline constexpr std::uint8_t kUnwrittenByte = 0xA5;

Index output_elements(const Case& c);
int output_element_bytes(const Case& c);

}  // namespace tile_verify
