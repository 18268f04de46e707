#include "consumers/queries.hpp"

#include <fmt/format.h>
#include <tile_verify/refusal.hpp>

#include <algorithm>
#include <cmath>

namespace tile_verify::consumer {
namespace {

std::vector<float> score_values(const ConsumerCase& c, const std::optional<Input>& input, std::string_view name,
                                bool may_hide) {
  if (!input) return {};
  std::vector<float> values = values_of(case_of(c, *input));
  const auto found = std::ranges::find_if(values, [&](float v) { return !std::isfinite(v) && !(may_hide && v < 0); });
  if (found == values.end()) return values;
  throw Refused(Refusal::Malformed, fmt::format("attention.{}", name),
                fmt::format("its value {} is {}, and must be finite{}", found - values.begin(), *found,
                            may_hide ? " or minus infinity" : ""));
}

// One past the last token of each sequence.
std::vector<Index> sequence_ends(const ConsumerCase& c, const Attention& attention) {
  const AttentionShape shape(attention);
  const std::vector<bool> live = live_tokens(case_of(c, attention.k));
  std::vector<Index> ends(static_cast<std::size_t>(shape.batch));
  for (Index token = 0; token < std::ssize(live); ++token) {
    const Index b_and_s = token / shape.kv_heads;
    if (live[token]) ends[b_and_s / shape.positions] = b_and_s % shape.positions + 1;
  }
  return ends;
}

}  // namespace

std::vector<Query> queries_of(const ConsumerCase& c, const Attention& attention) {
  const AttentionShape shape(attention);
  const std::vector<Index> ends = sequence_ends(c, attention);
  const std::vector<bool> live = has_query_axis(attention) ? live_tokens(case_of(c, attention.q)) : std::vector<bool>{};
  std::vector<Query> queries;
  for (Index b = 0; b < shape.batch; ++b) {
    const auto is_live = [&](Index t) { return live.empty() || live[shape.query(b, t, 0)]; };
    Index position =
        ends[b] - static_cast<Index>(std::ranges::count_if(std::views::iota(Index{0}, shape.queries), is_live));
    for (Index t = 0; t < shape.queries; ++t) {
      if (is_live(t) || !attention.packed_output) queries.push_back({b, t, position, is_live(t)});
      position += is_live(t) ? 1 : 0;
    }
  }
  if (queries.empty()) queries.push_back({.is_live = false});
  return queries;
}

Scoring::Scoring(const ConsumerCase& c, const Attention& attention)
    : attention_(attention),
      positions_(AttentionShape(attention).positions),
      slopes_(score_values(c, attention.alibi, "alibi", false)),
      sinks_(score_values(c, attention.sinks, "sinks", true)),
      mask_(score_values(c, attention.mask, "mask", true)) {
  if (!attention.mask) return;
  if (is_integer(attention.mask->operand.values.codes.type)) {
    for (float& value : mask_) value = value != 0 ? 0 : -HUGE_VALF;
  }
  Index stride = 1;
  for (const Axis& axis : attention.mask->space.axes | std::views::reverse) {
    mask_strides_.at(static_cast<std::size_t>(std::ranges::find(kMaskAxes, axis.name) - kMaskAxes.begin())) = stride;
    stride *= axis.extent;
  }
}

float Scoring::mask_value(const Query& query, Index h, Index s) const {
  if (mask_.empty() || s >= positions_) return 0;
  return mask_[query.b * mask_strides_[0] + query.t * mask_strides_[1] + h * mask_strides_[2] + s * mask_strides_[3]];
}

Hidden Scoring::hides(const Query& query, Index h, Index s) const {
  if (attention_.causal && s > query.position) return Hidden::Future;
  if (attention_.window > 0 && std::abs(query.position - s) >= attention_.window) return Hidden::OutsideWindow;
  return std::isinf(mask_value(query, h, s)) ? Hidden::ByMask : Hidden::No;
}

double Scoring::capped(double score) const {
  const double cap = attention_.soft_cap.value();
  return cap > 0 ? cap * std::tanh(score / cap) : score;
}

double Scoring::alibi(const Query& query, Index h, Index s) const {
  return -slope(h) * double(std::abs(query.position - s));
}

double Scoring::mask(const Query& query, Index h, Index s) const {
  const float value = mask_value(query, h, s);
  return std::isinf(value) ? 0 : value;
}

double Scoring::sink(Index h) const { return sinks_.empty() ? -HUGE_VAL : sinks_[h]; }

}  // namespace tile_verify::consumer
