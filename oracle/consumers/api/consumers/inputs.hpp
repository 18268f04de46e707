// A consumer's inputs as cases of their own, so that the oracle decodes them.
#pragma once

#include <tile_verify/consumer.hpp>

namespace tile_verify::consumer {

inline constexpr AxisId kSequenceAxis{0};
inline constexpr AxisId kPositionAxis{1};

// Past these, a consumer's case is TooLarge.
inline constexpr Index kMaxCells = Index{1} << 26;  // Of one input, or of the output.
inline constexpr Index kMaxProducts = Index{1} << 34;

struct NamedInput {
  std::string_view name;  // Its key in a file.
  const Input& input;
};

std::string_view operation_name(const ConsumerCase& c);    // "attention" or "matmul".
std::vector<NamedInput> inputs_of(const ConsumerCase& c);  // q, k and v, or x and w, and then any others.
Space output_space(const ConsumerCase& c);

// Its output is the input's values as f32.
Case case_of(const ConsumerCase& c, const Input& input);

Contract contract_of(const ConsumerCase& c);
// The names, shapes and sizes that a kernel's arguments and an output's file refer to. It has no operand.
Case launch_frame(const ConsumerCase& c);
// As they are before the kernel runs.
std::vector<Buffer> initial_outputs(const ConsumerCase& c);

// The same input with nothing masked along the positions, out to the end of its table or its dims.
Input without_token_masks(const Input& input);

// One for each cell, row-major, and 0 where it is masked.
std::vector<float> values_of(const Case& c);
std::vector<float> values_of(const Case& c, const Side& side);

// Whether each token [b, s, g] of K or V is unmasked.
std::vector<bool> live_tokens(const Case& c);

struct AttentionShape {
  Index batch, queries, positions, heads, kv_heads, key_size, value_size;

  explicit AttentionShape(const Attention& attention);
  Index group() const { return heads / kv_heads; }
  Index query(Index b, Index t, Index h) const { return (b * queries + t) * heads + h; }
  Index token(Index b, Index s, Index g) const { return (b * positions + s) * kv_heads + g; }
};

inline bool has_query_axis(const Attention& attention) { return attention.q.space.rank() == 4; }
// Where the log-sum-exp of a row of the output lies.
Index lse_place(const Attention& attention, const Space& output, Index row);

struct MatmulShape {
  Index m, n, k, experts, top_k;

  explicit MatmulShape(const Matmul& matmul);
};

// Of each choice of a routed matmul, token by token. Throws Refused for an id that is neither an expert nor -1.
std::vector<Index> experts_of(const ConsumerCase& c, const Matmul& matmul);
Index x_row_of(const Matmul& matmul, Index choice);

// Makes [n, k], for each expert, of an array over w's space.
std::vector<float> by_output_column(const Matmul& matmul, std::vector<float> cells);

}  // namespace tile_verify::consumer
