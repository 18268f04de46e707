// Kernels that consume what they read: a matmul, or attention. Float64 references, with a bound on each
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

enum class EmptyRows : std::uint8_t { Zero, Any };

// Row m of x goes to the experts ids[m, j]. Then w is [e, n, k], and y[m, j, n] = weights[m, j] * x[m] . w[ids[m, j],
// n]. x may be [m, j, k], with a row for each choice.
struct Routing {
  BufferId ids{};  // Row-major. -1 is no expert.
  Type id_type = Type::I32;
  Index top_k = 1;
  std::optional<Input> weights;            // [m, j]
  bool summed = false;                     // y is [m, n], the sum over j.
  EmptyRows empty_rows = EmptyRows::Zero;  // Of y, with no expert.
  bool operator==(const Routing&) const = default;
};

// y[m, n] = sum over k of x[m, k] * w[n, k]. A masked cell counts as 0.
struct Matmul {
  Input x;               // [m, k]
  Input w;               // [n, k]
  bool k_first = false;  // w is [k, n], as in GPTQ and AWQ.
  std::optional<Routing> routing;
  bool operator==(const Matmul&) const = default;
};

// A second output of attention, "lse": the logarithm of each softmax's sum, as f32.
struct LogSumExp {
  bool base_two = false;
  bool heads_first = false;   // It has the output's axes without d; with this, the last two of those are swapped.
  bool any_if_empty = false;  // Otherwise a row with no token has minus infinity, or its sink.
  bool operator==(const LogSumExp&) const = default;
};

// out[b, h] = softmax(scale * q[b, h] . k[b, s, g]) . v[b, s, g], over the tokens s that k's window leaves unmasked.
// Query head h reads KV head g = h / (heads / KV heads).
struct Attention {
  Input q;  // [b, h, d], or [b, t, h, d] for several queries a sequence, which stand at its last tokens.
  Input k;  // [b, s, g, d]
  Input v;  // [b, s, g, d], masked as k is. Its head may have another size.
  F32 scale = F32::of(1);
  EmptyRows empty_rows = EmptyRows::Zero;
  bool causal = false;
  Index window = 0;            // A query sees only tokens that are fewer than this from it. 0: all.
  bool packed_output = false;  // It is [t, h, d], with the unmasked queries of all sequences end to end.
  F32 soft_cap;                // A score x becomes cap * tanh(x / cap). 0: none.
  std::optional<Input> alibi;  // [h]. The slope times a token's distance from the query is taken off its score.
  std::optional<Input> sinks;  // [h]. One more score, whose V is 0.
  // Over axes named "b", "t", "h" and "s". A float is added to the score; an integer 0 hides the token.
  std::optional<Input> mask;
  std::optional<LogSumExp> log_sum_exp;
  bool operator==(const Attention&) const = default;
};

// The narrowest types that a kernel works in. None is OutputType::Code.
struct Precision {
  OutputType operands = OutputType::F32;     // Decoded values, the scaled query, and the softmax's weights.
  OutputType accumulator = OutputType::F32;  // Products and running sums.
  OutputType partials = OutputType::F32;     // What a term passes through up to four times, such as a split's result.
  bool fp8_tensor_cores = true;              // Where both factors' codes are fp8, a sum may keep only 13 fraction bits.
  bool operator==(const Precision&) const = default;
};

struct ConsumerCase {
  std::vector<Buffer> buffers;
  std::variant<Matmul, Attention> operation;
  OutputType output = OutputType::F32;  // Row-major: [m, n], or with the axes of q.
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
  std::vector<double> lse_value;  // The same of a log-sum-exp, where there is one.
  std::vector<double> lse_bound;
};

// Of a valid case. Throws BadInput where an unmasked value is not finite.
Reference reference_of(const ConsumerCase& c);

// None where no fault was seen, and each element is the rounding of a number within its bound of the reference.
// With a log-sum-exp, the two outputs are `pieces`, one each. Throws BadInput for an output of another size.
std::optional<Failure> judge(const ConsumerCase& c, const Reference& reference, const Observed& observed);

// For a run that judge() fails: the first wrong element, and which token or which k would explain it.
Diagnosis diagnose(const ConsumerCase& c, const Reference& reference, const Observed& observed);

}  // namespace tile_verify
