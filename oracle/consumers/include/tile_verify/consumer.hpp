// Kernels that consume what they read: a matmul, or decode attention. Float64 references, with a bound on each
// element's error that holds for any order of summation. docs/consumers.md derives the bounds.
#pragma once

#include <tile_verify/diagnosis.hpp>

#include <variant>

namespace tile_verify {

// An operand over a space of its own, and over the buffers of its ConsumerCase. Its values must be finite.
struct Input {
  Space space;
  Operand operand;
  bool operator==(const Input&) const = default;
};

// y[m, n] = sum over k of x[m, k] * w[n, k]. A masked cell counts as 0.
struct Matmul {
  Input x;               // [m, k]
  Input w;               // [n, k]
  bool k_first = false;  // w is [k, n], as in GPTQ and AWQ.
  bool operator==(const Matmul&) const = default;
};

enum class EmptyRows : std::uint8_t { Zero, Any };

// out[b, h] = softmax(scale * q[b, h] . k[b, s, g]) . v[b, s, g], over the tokens s that k's window leaves unmasked.
// Query head h reads KV head g = h / (heads / KV heads).
struct Attention {
  Input q;  // [b, h, d]
  Input k;  // [b, s, g, d]
  Input v;  // [b, s, g, d], masked as k is. Its head may have another size.
  F32 scale = F32::of(1);
  EmptyRows empty_rows = EmptyRows::Zero;
  bool operator==(const Attention&) const = default;
};

// The narrowest types that a kernel works in. None is OutputType::Code.
struct Precision {
  OutputType operands = OutputType::F32;     // Decoded values, the scaled query, and the softmax's weights.
  OutputType accumulator = OutputType::F32;  // Products and running sums.
  OutputType partials = OutputType::F32;     // What a term passes through up to four times, such as a split's result.
  bool operator==(const Precision&) const = default;
};

struct ConsumerCase {
  std::vector<Buffer> buffers;
  std::variant<Matmul, Attention> operation;
  OutputType output = OutputType::F32;  // Row-major: [m, n], or [b, h, d].
  Precision precision;
  bool discarded_reads = false;  // As in Contract.
  std::optional<UserKernel> kernel;
  Initial initial = Initial::Unwritten;  // Of the output.
  std::vector<Allowance> allow;          // As in Contract.

  // Adds the case's buffers, and returns its operand over them. A name that is taken gets a '_'.
  Input add_input(const Case& c);
  bool operator==(const ConsumerCase&) const = default;
};

// Throws Refused.
void validate(const ConsumerCase& c);

// Masks all but the last `tokens` of each sequence, in a valid case of attention.
void apply_sliding_window(ConsumerCase& c, Index tokens);

struct Reference {
  Space space;                // The output's.
  std::vector<double> value;  // Row-major.
  // On a kernel's error before it rounds to the output's type. 0: the result is exact. Infinite: anything may happen.
  std::vector<double> bound;
};

// Of a valid case. Throws BadInput where an unmasked value is not finite.
Reference reference_of(const ConsumerCase& c);

// None where no fault was seen, and each element is the rounding of a number within its bound of the reference.
// Throws BadInput for an output of another size.
std::optional<Failure> judge(const ConsumerCase& c, const Reference& reference, const Observed& observed);

// For a run that judge() fails: the first wrong element, and which token or which k would explain it.
Diagnosis diagnose(const ConsumerCase& c, const Reference& reference, const Observed& observed);

}  // namespace tile_verify
