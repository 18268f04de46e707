// What a consumer's inputs are filled with.
#pragma once

#include <limits>

#include "files/words.hpp"
#include "probes/painter.hpp"

namespace tile_verify::probes {

// Those of each operation are in the order in which their failures are easiest to explain.
enum class ProbeKind : std::uint8_t { ZeroQuery, OneKey, TwoKeys, FarScores, SmallIntegers, OneHot, Normal };
inline constexpr auto kProbeNames =
    words::list("zero_query", "one_key", "two_keys", "far_scores", "small_integers", "one_hot", "normal");

struct Recipe {
  ProbeKind kind = ProbeKind::Normal;
  // Masked tokens hold finite values that show if they are used, in place of NaN.
  bool key_decoys = false;
  bool value_decoys = false;
  double score_limit = 0x1p20;
  // Outside these, a matmul's small integers are 0.
  Index first_k = 0;
  Index end_k = std::numeric_limits<Index>::max();
  bool is_merge = false;  // The mask holds the log-sum-exps of partial results.
};

void paint_attention(const Attention& attention, const Recipe& recipe, Painter& painter);
void paint_score_terms(const Attention& attention, const Recipe& recipe, Painter& painter);
void paint_matmul(const Matmul& matmul, const Recipe& recipe, Painter& painter);

}  // namespace tile_verify::probes
