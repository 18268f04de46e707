// Inputs of attention for which the order of summation cannot matter.
#include <algorithm>
#include <numeric>

#include "consumers/inputs.hpp"
#include "consumers/rounding.hpp"
#include "probes/recipe.hpp"

namespace tile_verify::probes {
namespace {

using consumer::rounding_of;

double power_of_two_below(double value) { return std::ldexp(1, std::ilogb(std::max(value, 0x1p-20))); }

// One cell of K or V.
struct TokenCell {
  Index row;  // A sequence and a KV head.
  Index position;
  Index channel;
  bool live;
};

class AttentionProbe {
 public:
  AttentionProbe(const Attention& attention, const Recipe& recipe, Painter& painter)
      : attention_(attention),
        recipe_(recipe),
        painter_(painter),
        choices_(painter.choices()),
        shape_(attention),
        tokens_(static_cast<std::size_t>(shape_.batch * shape_.kv_heads)) {
    const std::vector<bool> live = consumer::live_tokens(consumer::case_of(painter.consumer_case(), attention.k));
    for (Index row = 0; row < std::ssize(tokens_); ++row) {
      for (Index s = 0; s < shape_.positions; ++s) {
        if (live[shape_.token(row / shape_.kv_heads, s, row % shape_.kv_heads)]) tokens_[row].push_back(s);
      }
    }
  }

  void paint_normal() {
    with_decoys(attention_.v, recipe_.value_decoys, [&](const Input& v, bool) { painter_.paint_normal(v); });
    with_decoys(attention_.k, recipe_.key_decoys, [&](const Input& k, bool) { painter_.paint_normal(k); });
    painter_.paint_normal(attention_.q);
  }

  // Every token has the same weight, so each channel of the output counts the tokens that have a 1 in it.
  void paint_zero_query() {
    const Index low = std::max<Index>(shape_.value_size / 2, 1);
    const Index high = std::max<Index>(shape_.value_size - low, 1);
    const std::vector<std::vector<bool>> named = named_tokens(low);
    with_decoys(attention_.k, recipe_.key_decoys, [&](const Input& k, bool) { painter_.paint_normal(k); });
    paint_tokens(attention_.v, recipe_.value_decoys, Scales::Ones, [&](const TokenCell& cell) {
      // Two digits, each in a half of the channels. The second is skewed, so that it fills its half evenly too.
      const Index name = cell.position + cell.row * (low + 3);
      const bool is_hot = cell.channel == name % low || cell.channel == low + (name / low + name) % high;
      return is_hot && (!cell.live || named[cell.row][cell.position]) ? 1.0 : 0.0;
    });
    painter_.paint(attention_.q, Scales::Ones, [](Index) { return 0; });
  }

  // Each query has one channel, in which one key is at `picked` and the others at `others`, as shares of the largest.
  // `score` is that of the largest. The picked key outweighs the rest entirely, so the output is its V.
  void paint_picked_keys(double picked, double others, double score) {
    const std::vector<Index> channels = shuffled_channels();
    const std::vector<Index> picks = pick_tokens(channels);
    const Range keys = painter_.range_of(attention_.k);
    const double largest = power_of_two_below(std::min(keys.most, 256.0));

    with_decoys(attention_.v, recipe_.value_decoys, [&](const Input& v, bool) { paint_exact_values(v); });
    paint_tokens(attention_.k, recipe_.key_decoys, Scales::Ones, [&](const TokenCell& cell) {
      const bool is_picked = !cell.live || picks[cell.row * shape_.key_size + cell.channel] == cell.position;
      return largest * (is_picked ? picked : others);
    });
    paint_query(channels, query_for(score, largest * keys.step));
  }

  // One key has the score 0, another 1 to 2, and the rest far less. So the output tells that score closely.
  void paint_two_keys() {
    const std::vector<Index> channels = shuffled_channels();
    const std::vector<Index> highest = pick_tokens(channels);
    const std::vector<Index> second = pick_tokens(channels);
    const Range keys = painter_.range_of(attention_.k);
    with_decoys(attention_.v, recipe_.value_decoys, [&](const Input& v, bool) { paint_exact_values(v); });
    paint_tokens(attention_.k, recipe_.key_decoys, Scales::PowersOfTwo, [&](const TokenCell& cell) {
      const Index at = cell.row * shape_.key_size + cell.channel;
      if (!cell.live || highest[at] == cell.position) return 1.0;
      return second[at] == cell.position ? 0 : std::max(keys.least, -128.0);
    });
    paint_query(channels, query_for(2, keys.step));
  }

 private:
  std::vector<Index> shuffled_channels() {
    std::vector<Index> channels(static_cast<std::size_t>(shape_.key_size));
    std::iota(channels.begin(), channels.end(), 0);
    choices_.shuffle(channels);
    return channels;
  }

  // A position for each row and channel, or -1 where no query uses the channel.
  std::vector<Index> pick_tokens(std::span<const Index> channels) {
    std::vector<Index> picks(tokens_.size() * channels.size(), -1);
    for (Index row = 0; row < std::ssize(tokens_); ++row) {
      for (Index i = 0; i < std::min(shape_.group() * shape_.queries, shape_.key_size) && !tokens_[row].empty(); ++i)
        picks[row * shape_.key_size + channels[i]] = tokens_[row][draw_place(std::ssize(tokens_[row]), choices_)];
    }
    return picks;
  }

  // Each query of a group has a channel of its own, and is 0 in the others.
  void paint_query(std::span<const Index> channels, double steps) {
    painter_.paint(attention_.q, Scales::Ones, [&](Index cell) {
      const Index row = cell / shape_.key_size;
      const Index in_group = row / shape_.heads % shape_.queries * shape_.group() + row % shape_.group();
      return cell % shape_.key_size == channels[in_group % shape_.key_size] ? steps : 0;
    });
  }

  // Decoys come first, since a stale entry of the table may name a page that is in use.
  void with_decoys(const Input& input, bool decoys, const std::function<void(const Input&, bool live)>& paint) const {
    if (decoys) paint(consumer::without_token_masks(input), false);
    paint(input, true);
  }

  void paint_tokens(const Input& input, bool decoys, Scales scales,
                    const std::function<double(const TokenCell&)>& steps) {
    with_decoys(input, decoys, [&](const Input& part, bool live) {
      const Index positions = part.space[consumer::kPositionAxis].extent;
      const Index size = part.space[part.space.last()].extent;
      painter_.paint(part, scales, [&](Index cell) {
        const Index token = cell / size;
        const Index b_and_s = token / shape_.kv_heads;
        const Index row = b_and_s / positions * shape_.kv_heads + token % shape_.kv_heads;
        return steps({row, b_and_s % positions, cell % size, live});
      });
    });
  }

  // Every float type holds these.
  void paint_exact_values(const Input& v) {
    painter_.paint(v, Scales::PowersOfTwo, [&](Index) { return double(choices_.between(-15, 15)); });
  }

  // In steps. It falls short of the score where the query's type, or the kernel's, would overflow.
  double query_for(double score, double key) const {
    const Precision& precision = painter_.consumer_case().precision;
    const Range range = painter_.range_of(attention_.q);
    const double scale = attention_.scale.value();
    const double room = std::min(rounding_of(precision.accumulator).largest, rounding_of(precision.partials).largest);
    const double most =
        std::min(rounding_of(precision.operands).largest / 2, room / 4 / key) / std::max(std::abs(scale), 1.0);
    const double wanted = std::min(std::abs(score), recipe_.score_limit) / std::abs(scale * key);
    return std::copysign(power_of_two_below(std::min(std::min(wanted, most) / range.step, range.most)), score * scale);
  }

  // So few share a channel that one more, or one fewer, is past the bound and the output's rounding.
  Index tokens_a_channel(Index tokens) const {
    const ConsumerCase& c = painter_.consumer_case();
    const double relative = 2 * rounding_of(c.output).unit + 2 * rounding_of(c.precision.operands).unit +
                            consumer::kPartialRoundings * rounding_of(c.precision.partials).unit +
                            6 * double(tokens) * rounding_of(c.precision.accumulator).unit;
    return std::max<Index>(1, static_cast<Index>(1 / (3 * relative)));
  }

  // All of a short row. Of a long one, its two ends and a stretch somewhere; the others' V is 0.
  std::vector<std::vector<bool>> named_tokens(Index channels) {
    std::vector<std::vector<bool>> named(tokens_.size(), std::vector<bool>(static_cast<std::size_t>(shape_.positions)));
    for (std::size_t row = 0; row < tokens_.size(); ++row) {
      const Index count = std::ssize(tokens_[row]);
      const Index stretch = std::min(count, channels * tokens_a_channel(count));
      const Index first = draw_place(count - stretch + 1, choices_);
      for (Index i = 0; i < count; ++i)
        named[row][tokens_[row][i]] = i == 0 || i == count - 1 || (i >= first && i < first + stretch);
    }
    return named;
  }

  const Attention& attention_;
  const Recipe& recipe_;
  Painter& painter_;
  Choices& choices_;
  consumer::AttentionShape shape_;
  std::vector<std::vector<Index>> tokens_;  // The live positions of each sequence and KV head.
};

}  // namespace

void paint_attention(const Attention& attention, const Recipe& recipe, Painter& painter) {
  constexpr double kDecisiveScore = 1024;  // Half of it apart, a weight is 0 in every type.
  AttentionProbe probe(attention, recipe, painter);
  if (recipe.kind == ProbeKind::ZeroQuery) return probe.paint_zero_query();
  if (recipe.kind == ProbeKind::OneKey) return probe.paint_picked_keys(1, 0, kDecisiveScore);
  if (recipe.kind == ProbeKind::TwoKeys) return probe.paint_two_keys();
  if (recipe.kind != ProbeKind::FarScores) return probe.paint_normal();
  const double score = painter.choices().one_of({kDecisiveScore, recipe.score_limit, recipe.score_limit});
  if (painter.choices().chance(25)) return probe.paint_picked_keys(1, 0.5, score);
  probe.paint_picked_keys(0.5, 1, -score);
}

}  // namespace tile_verify::probes
