// Which token, or which head, would explain a wrong row of attention.
#include <fmt/format.h>

#include <algorithm>
#include <numeric>

#include "blame.hpp"
#include "consumers/inputs.hpp"
#include "consumers/queries.hpp"
#include "model/paging.hpp"
#include "support/text.hpp"

namespace tile_verify::consumer {
namespace {

constexpr double kFarScore = 80;         // Past this, an f32 exponential is near 0 or near infinity.
constexpr Index kChannelsForAShare = 8;  // With fewer, some mix of two tokens fits by chance.

Attention with_masked_tokens(Attention attention) {
  attention.k = without_token_masks(attention.k);
  attention.v = without_token_masks(attention.v);
  attention.v.space[kPositionAxis] = attention.k.space[kPositionAxis];
  return attention;
}

// One query over the tokens of one sequence and KV head, with those that are masked.
struct Softmax {
  Sum sum;
  std::vector<double> scores;
  double top = -HUGE_VAL;  // Of the counted tokens' scores.
  double weight = 0;       // Their sum of exp(score - top).
  std::vector<double> output;
};

class AttentionRow {
 public:
  AttentionRow(const ConsumerCase& c, const Attention& attention, const WrongRow& row)
      : row_(row),
        scale_(attention.scale.value()),
        shape_(attention),
        open_(with_masked_tokens(attention)),
        open_shape_(open_),
        keys_(case_of(c, open_.k)),
        live_(live_tokens(case_of(c, attention.k))),
        q_(values_of(case_of(c, attention.q))),
        k_(values_of(keys_)),
        v_(values_of(case_of(c, open_.v))),
        scoring_(c, attention),
        query_(queries_of(c, attention)[row.row / shape_.heads]),
        b_(query_.b),
        h_(row.row % shape_.heads),
        g_(h_ / shape_.group()),
        own_(softmax_over(b_, g_)) {}

  Blame blame() const {
    using Guess = Blame (AttentionRow::*)() const;
    for (Guess guess :
         {&AttentionRow::empty_row, &AttentionRow::far_scores, &AttentionRow::leaked_nan, &AttentionRow::other_head,
          &AttentionRow::lost_sink, &AttentionRow::zero_lanes, &AttentionRow::changed_tokens, &AttentionRow::other_page,
          &AttentionRow::only_token, &AttentionRow::other_token, &AttentionRow::other_scale}) {
      if (Blame found = (this->*guess)(); !found.text.empty()) return found;
    }
    return {};
  }

 private:
  std::span<const float> key(Index b, Index s, Index g) const {
    return std::span(k_).subspan(open_shape_.token(b, s, g) * shape_.key_size, shape_.key_size);
  }
  std::span<const float> value(Index b, Index s, Index g) const {
    return std::span(v_).subspan(open_shape_.token(b, s, g) * shape_.value_size, shape_.value_size);
  }
  bool is_live(Index b, Index s, Index g) const { return s < shape_.positions && live_[shape_.token(b, s, g)]; }
  Index tokens() const { return std::ranges::count(own_.sum.counted, true); }

  Softmax softmax_over(Index b, Index g) const {
    Softmax softmax{.output = std::vector<double>(row_.got.size())};
    const float* query = &q_[shape_.query(b_, query_.t, h_) * shape_.key_size];
    for (Index s = 0; s < open_shape_.positions; ++s) {
      const std::span<const float> k = key(b, s, g);
      softmax.scores.push_back(scoring_.capped(scale_ * std::inner_product(k.begin(), k.end(), query, 0.0)) +
                               scoring_.alibi(query_, h_, s) + scoring_.mask(query_, h_, s));
      softmax.sum.counted.push_back(is_live(b, s, g) && scoring_.hides(query_, h_, s) == Hidden::No);
      if (softmax.sum.counted.back()) softmax.top = std::max(softmax.top, softmax.scores.back());
    }
    softmax.weight = softmax.sum.more_weight = std::exp(scoring_.sink(h_) - softmax.top);
    for (Index s = 0; s < open_shape_.positions; ++s) {
      const double weight = softmax.sum.weights.emplace_back(std::exp(softmax.scores[s] - softmax.top));
      for (float v : value(b, s, g)) softmax.sum.terms.push_back(weight * v);
      if (!softmax.sum.counted[s]) continue;
      softmax.weight += weight;
      for (Index d = 0; d < row_.width(); ++d) softmax.output[d] += weight * value(b, s, g)[d];
    }
    for (double& element : softmax.output) element /= softmax.weight;
    return softmax;
  }

  // "token 16 (the last; table[0, 1] = 3, slot 0)"
  std::string token_text(Index s) const {
    const std::vector<bool>& counted = own_.sum.counted;
    const bool none_before = std::count(counted.begin(), counted.begin() + s, true) == 0;
    const bool none_after = std::count(counted.begin() + s + 1, counted.end(), true) == 0;
    std::string about = none_after ? (counted[s] ? "the last" : "past the end") : "";
    if (none_before && !none_after) about = counted[s] ? "the first" : "before the window";
    constexpr std::array kWhyHidden{"", "from the future", "outside the window", "hidden by the mask"};
    if (is_live(b_, s, g_) && !counted[s])
      about = kWhyHidden.at(static_cast<std::size_t>(scoring_.hides(query_, h_, s)));
    const model::Place place = model::windowed_place(keys_, {{b_, s, g_}});
    if (keys_.operand.paging && place.masked.empty()) {
      const model::PageLookup page = model::look_up_page(keys_, place.a);
      about += fmt::format("{}{}[{}, {}] = {}, slot {}", about.empty() ? "" : "; ",
                           keys_.buffer(keys_.operand.paging->table.buffer).name, page.row, page.column, page.entry,
                           page.slot);
    }
    return about.empty() ? fmt::format("token {}", s) : fmt::format("token {} ({})", s, about);
  }

  Blame empty_row() const {
    if (tokens() > 0) return {};
    return {"empty row", fmt::format("this query of sequence {} sees no token, and its output is not 0", b_)};
  }

  bool masked_token_has_nan(Index s, bool in_key) const {
    return !own_.sum.counted[s] && std::ranges::any_of(in_key ? key(b_, s, g_) : value(b_, s, g_),
                                                       [](float element) { return std::isnan(element); });
  }

  std::optional<Index> masked_nan(bool in_key) const {
    for (Index s = 0; s < open_shape_.positions; ++s) {
      if (masked_token_has_nan(s, in_key)) return s;
    }
    return std::nullopt;
  }

  Blame far_scores() const {
    const bool lost = row_.is_zero() || (row_.has_nan() && !masked_nan(true) && !masked_nan(false));
    if (own_.top > kFarScore && row_.has_nan() && lost)
      return {"large scores", fmt::format("the output is NaN, and the row has a score of {:g}: the maximum was not "
                                          "subtracted, or a type is too narrow",
                                          own_.top)};
    if (own_.top > -kFarScore || !lost) return {};
    return {"low scores", fmt::format("the row's highest score is {:g}, and the output is lost: something higher "
                                      "entered the maximum, such as a finite stand-in for minus infinity{}",
                                      own_.top, row_.has_nan() ? ", or a product overflowed its type" : "")};
  }

  Blame leaked_nan() const {
    if (!row_.has_nan()) return {};
    const std::optional<Index> in_key = masked_nan(true);
    const std::optional<Index> in_value = masked_nan(false);
    if (!in_key && !in_value) return {"", "NaN, though no token of this sequence and head holds one, masked or not"};
    if (in_key && in_value) return {"", "a masked token's K or V, which are NaN, reached the output"};
    if (in_key) return {"masked key", "a masked token's K reached the softmax: it is NaN in " + token_text(*in_key)};
    return {"masked value",
            "a masked token's V reached the output, and 0 x NaN is NaN: it is NaN in " + token_text(*in_value)};
  }

  Blame other_head() const {
    if (row_.is_zero()) return {};
    for (Index g = 0; g < shape_.kv_heads; ++g) {
      if (g != g_ && row_.fits(softmax_over(b_, g).output))
        return {"foreign head", fmt::format("query head {} read KV head {}, not {}; there are {} to each KV head", h_,
                                            g, g_, count_text(shape_.group(), "query head"))};
    }
    for (Index b = 0; b < shape_.batch; ++b) {
      if (b != b_ && row_.fits(softmax_over(b, g_).output))
        return {"foreign sequence", fmt::format("the query of sequence {} read the tokens of sequence {}", b_, b)};
    }
    return {};
  }

  Blame lost_sink() const {
    if (!(own_.sum.more_weight > 0)) return {};
    std::vector<double> guess(row_.expected.begin(), row_.expected.end());
    for (double& element : guess) element *= own_.weight / (own_.weight - own_.sum.more_weight);
    return row_.fits(guess) ? Blame{"missing sink", fmt::format("head {}'s sink is not in the softmax's sum", h_)}
                            : Blame{};
  }

  // A lane that holds zeros has a score of 0, and only adds to the softmax's sum.
  Blame zero_lanes() const {
    const Index d =
        std::ranges::max_element(row_.expected, {}, [](double e) { return std::abs(e); }) - row_.expected.begin();
    const double lanes = std::round(own_.weight * (row_.expected[d] / row_.got[d] - 1) * std::exp(own_.top));
    if (!(lanes >= 1 && lanes <= 0x1p16)) return {};
    std::vector<double> guess(row_.expected.begin(), row_.expected.end());
    for (double& element : guess) element *= own_.weight / (own_.weight + lanes * std::exp(-own_.top));
    if (!row_.fits(guess)) return {};
    return {"zero lanes",
            fmt::format("the softmax's sum is too large for the row's {}, by about what {} of zeros would add",
                        count_text(tokens(), "token"), count_text(Index(lanes), "lane"))};
  }

  Blame changed_tokens() const {
    const std::vector<ChangedTerms> found = changes_that_explain(own_.sum, row_);
    if (found.empty()) return {};
    std::string text = fmt::format("in a row of {}, ", count_text(tokens(), "token"));
    for (const ChangedTerms& run : found) {
      text += (&run == found.data() ? "" : "; or ") + token_text(run.first);
      text += run.first == run.last ? " is " : " to " + token_text(run.last) + " are ";
      text += run.change == Change::Missing    ? "missing"
              : run.change == Change::Repeated ? "counted twice"
                                               : "not masked";
    }
    return {found.size() == 1 ? fmt::format("{} token", name_of(found[0].change)) : "", text};
  }

  // The output if the tokens from `first` on, for a page, were those from `other` on.
  std::vector<double> with_page_of(Index first, Index other, Index page_size) const {
    const Sum& sum = own_.sum;
    std::vector<double> guess(row_.expected.begin(), row_.expected.end());
    for (double& element : guess) element *= own_.weight;
    double weight = own_.weight;
    for (Index slot = 0; slot < page_size && std::max(first, other) + slot < open_shape_.positions; ++slot) {
      if (!sum.counted[first + slot]) continue;
      weight += sum.weights[other + slot] - sum.weights[first + slot];
      for (Index d = 0; d < row_.width(); ++d)
        guess[d] += sum.terms[(other + slot) * row_.width() + d] - sum.terms[(first + slot) * row_.width() + d];
    }
    for (double& element : guess) element /= weight;
    return guess;
  }

  Blame other_page() const {
    if (!keys_.operand.paging) return {};
    const Index size = model::pool_of(keys_.operand).page_size;
    for (Index first = size; first < shape_.positions; first += size) {
      if (!own_.sum.counted[first] || !row_.fits(with_page_of(first, first - size, size))) continue;
      return {"stale page", fmt::format("from {} on, a page's tokens came from the page before", token_text(first))};
    }
    return {};
  }

  // Much else would give 0 too, so this names no cause.
  Blame only_token() const {
    if (tokens() != 1 || !row_.is_zero()) return {};
    const Index s = std::ranges::find(own_.sum.counted, true) - own_.sum.counted.begin();
    return {"", fmt::format("the output is 0, as in an empty row: {} is missing", token_text(s))};
  }

  // Where one key has all the weight, the output names the token whose V was read.
  Blame other_token() const {
    if (own_.weight > 1 + 0x1p-20 || row_.is_zero()) return {};
    Index picked = 0;
    while (!own_.sum.counted[picked] || own_.scores[picked] != own_.top) ++picked;
    for (Index token = 0; token < shape_.batch * open_shape_.positions * shape_.kv_heads; ++token) {
      const Index g = token % shape_.kv_heads;
      const Index s = token / shape_.kv_heads % open_shape_.positions;
      const Index b = token / shape_.kv_heads / open_shape_.positions;
      if (row_.fits(std::vector<double>(value(b, s, g).begin(), value(b, s, g).end())))
        return {"another token", fmt::format("the query picks {}, and the output is the V of sequence {}, token {}, "
                                             "KV head {}",
                                             token_text(picked), b, s, g)};
    }
    return {"", fmt::format("the query picks {}, and the output is not its V", token_text(picked))};
  }

  // Where two keys have all the weight, the output tells how far apart the kernel had their scores.
  Blame other_scale() const {
    std::vector<Index> heavy;
    for (Index s = 0; s < open_shape_.positions; ++s) {
      if (own_.sum.counted[s] && own_.sum.weights[s] > 0x1p-20) heavy.push_back(s);
    }
    if (heavy.size() != 2) return {};
    const std::span<const float> one = value(b_, heavy[0], g_);
    const std::span<const float> other = value(b_, heavy[1], g_);
    double along = 0;
    double squares = 0;
    for (Index d = 0; d < row_.width(); ++d) {
      along += (row_.got[d] - other[d]) * (one[d] - other[d]);
      squares += double{one[d] - other[d]} * (one[d] - other[d]);
    }
    const double share = along / squares;
    std::vector<double> guess(row_.got.size());
    for (Index d = 0; d < row_.width(); ++d) guess[d] = std::lerp(other[d], one[d], share);
    const double factor = std::log(share / (1 - share)) / (own_.scores[heavy[0]] - own_.scores[heavy[1]]);
    if (!std::isfinite(factor) || row_.width() < kChannelsForAShare || !row_.fits(guess)) return {};
    return {"scaled scores",
            fmt::format("the scores for {} and {} are {:.3g} times as far apart as they should be",
                        token_text(heavy[0]), token_text(heavy[1]), std::abs(factor) < 1e-3 ? 0 : factor)};
  }

  const WrongRow& row_;
  double scale_;
  AttentionShape shape_;
  Attention open_;
  AttentionShape open_shape_;
  Case keys_;
  std::vector<bool> live_;
  std::vector<float> q_, k_, v_;
  Scoring scoring_;
  Query query_;
  Index b_, h_, g_;
  Softmax own_;
};

}  // namespace

Blame blame_attention(const ConsumerCase& c, const Attention& attention, const WrongRow& row) {
  return AttentionRow(c, attention, row).blame();
}

}  // namespace tile_verify::consumer
