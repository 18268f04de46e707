// The queries of attention: where each stands, which tokens it sees, and what is done to its scores.
#pragma once

#include "consumers/inputs.hpp"

namespace tile_verify::consumer {

struct Query {
  Index b = 0;
  Index t = 0;
  Index position = 0;  // Among the tokens. A sequence's last query stands at its last token.
  bool is_live = true;
};

// One for each `heads` rows of the output, in its order. A packed output with no query has one that is not live.
std::vector<Query> queries_of(const ConsumerCase& c, const Attention& attention);

// Why a query does not see a token that K's window leaves unmasked.
enum class Hidden : std::uint8_t { No, Future, OutsideWindow, ByMask };

class Scoring {
 public:
  // Throws Refused for a slope that is not finite, and a sink or a mask that is NaN or +infinity.
  Scoring(const ConsumerCase& c, const Attention& attention);

  Hidden hides(const Query& query, Index h, Index s) const;
  double capped(double score) const;
  // These two are added after the cap.
  double alibi(const Query& query, Index h, Index s) const;
  double mask(const Query& query, Index h, Index s) const;  // 0 where it hides the token.
  double slope(Index h) const { return slopes_.empty() ? 0 : slopes_[h]; }
  double sink(Index h) const;  // Minus infinity for none.

 private:
  float mask_value(const Query& query, Index h, Index s) const;

  const Attention& attention_;
  Index positions_;
  std::vector<float> slopes_;
  std::vector<float> sinks_;
  std::vector<float> mask_;              // Additive, whatever its type.
  std::array<Index, 4> mask_strides_{};  // Along kMaskAxes.
};

// A mask's space has some of these, in any order.
inline constexpr std::array<std::string_view, 4> kMaskAxes{"b", "t", "h", "s"};

}  // namespace tile_verify::consumer
