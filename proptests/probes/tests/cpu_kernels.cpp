#include "tests/cpu_kernels.hpp"

#include <algorithm>
#include <cmath>
#include <numbers>
#include <numeric>
#include <utility>

#include "consumers/inputs.hpp"
#include "consumers/judge.hpp"
#include "model/floats.hpp"

namespace tile_verify::testing {
namespace {

using Floats = std::vector<float>;
using Indices = std::vector<Index>;

float rounded(OutputType type, float value) {
  return type == OutputType::F32 ? value : model::output_value(type, model::output_bits(type, value));
}

struct Arithmetic : Precision {
  float operand(float value) const { return rounded(operands, value); }
  float partial(float value) const { return rounded(partials, value); }
  float add(float a, float b) const { return rounded(accumulator, a + b); }
  float multiply(float a, float b) const { return rounded(accumulator, a * b); }

  float truncated(double value) const {
    const float nearest = rounded(accumulator, static_cast<float>(value));
    if (std::abs(nearest) <= std::abs(value)) return nearest;
    return model::output_value(accumulator, model::output_bits(accumulator, nearest) - 1);
  }
  float pairwise(std::span<const float> terms) const {
    if (terms.size() < 2) return terms.empty() ? 0 : terms[0];
    return add(pairwise(terms.first(terms.size() / 2)), pairwise(terms.subspan(terms.size() / 2)));
  }
};

Indices terms_from(Index first, Index end, const EditTerms& edit) {
  Indices terms(static_cast<std::size_t>(end - first));
  std::iota(terms.begin(), terms.end(), first);
  if (edit) edit(terms);
  return terms;
}

Floats operands_of(const ConsumerCase& c, const Input& input) {
  Floats values = consumer::values_of(consumer::case_of(c, input));
  for (float& value : values) value = rounded(c.precision.operands, value);
  return values;
}

float sum_of(const Floats& terms, MatmulOrder order, const Arithmetic& math) {
  if (order == MatmulOrder::Pairwise) return math.pairwise(terms);
  float sum = 0;
  if (order != MatmulOrder::Splits) {
    for (float term : terms)
      sum = order == MatmulOrder::Forward ? math.add(sum, term) : math.truncated(double{sum} + term);
    return sum;
  }
  std::array<float, 4> splits{};
  for (std::size_t k = terms.size(); k-- > 0;)
    splits[k * 4 / terms.size()] = math.add(splits[k * 4 / terms.size()], terms[k]);
  for (float split : splits) sum = math.partial(sum + math.partial(split));
  return sum;
}

// w = (code - zero) * scale + bias, each as [n, k].
struct Factors {
  Floats code, zero, scale, bias;

  Factors(const ConsumerCase& c, const Matmul& matmul) {
    const Case w = consumer::case_of(c, matmul.w);
    const Encoded& encoded = w.operand.values;
    const auto side = [&](const Side& one) { return consumer::by_output_column(matmul, consumer::values_of(w, one)); };
    code = side(Side(Encoded{encoded.codes, encoded.high, encoded.codebook}));
    zero = side(encoded.zero.value_or(F32::of(0)));
    bias = side(encoded.bias.value_or(F32::of(0)));
    scale = side(encoded.divisor.value_or(F32::of(1)));
    for (float& divisor : scale) divisor = 1 / divisor;
    for (const Side& factor : encoded.scales)
      std::ranges::transform(scale, side(factor), scale.begin(), std::multiplies{});
  }

  // The sums of codes are in f32, as integer dot products are wider than any accumulator.
  float dot(const float* x, Index row, const Indices& terms, const Arithmetic& math) const {
    float sum = 0;
    for (auto k = terms.begin(); k != terms.end();) {
      const Index first = row + *k;
      const auto in_group = [&](Index i) {
        return zero[i] == zero[first] && scale[i] == scale[first] && bias[i] == bias[first];
      };
      float of_codes = 0;
      float of_x = 0;
      for (; k != terms.end() && in_group(row + *k); ++k) {
        of_codes += x[*k] * code[row + *k];
        of_x += x[*k];
      }
      sum = math.add(sum, (of_codes - zero[first] * of_x) * scale[first] + bias[first] * of_x);
    }
    return sum;
  }
};

// One query over the tokens of its sequence and KV head.
class Row {
 public:
  Row(const Arithmetic& math, std::span<const float> query, float scale, Index value_size, float first_maximum)
      : math_(math),
        query_(query),
        scale_(scale),
        value_size_(static_cast<std::size_t>(value_size)),
        first_maximum_(first_maximum) {}

  void add_token(const float* key, const float* value) { tokens_.push_back({key, value}); }

  Floats output(AttentionOrder order) {
    if (tokens_.empty()) return Floats(value_size_);
    if (order == AttentionOrder::Online) std::ranges::reverse(tokens_);
    if (order == AttentionOrder::Splits) return merged_splits();
    const std::size_t tile = order == AttentionOrder::Online ? 1 : order == AttentionOrder::Tiles ? 16 : tokens_.size();
    return softmax(tokens_, tile, order == AttentionOrder::Tiles).out;
  }

 private:
  struct Token {
    const float* key;
    const float* value;
  };
  struct Softmax {
    float top;
    float sum = 0;
    Floats out;
  };

  float score(const Token& token, bool base_two) const {
    float dot = 0;
    for (std::size_t d = 0; d < query_.size(); ++d) {
      const float q = base_two ? math_.operand(query_[d] * (scale_ * std::numbers::log2e_v<float>)) : query_[d];
      dot = math_.add(dot, math_.multiply(q, token.key[d]));
    }
    return base_two ? dot : math_.multiply(dot, scale_);
  }

  Softmax softmax(std::span<const Token> tokens, std::size_t tile, bool base_two) const {
    const auto power = [&](float exponent) { return base_two ? std::exp2(exponent) : std::exp(exponent); };
    Softmax state{.top = first_maximum_, .out = Floats(value_size_)};
    for (std::size_t first = 0; first < tokens.size(); first += tile) {
      Floats scores;
      for (std::size_t i = first; i < std::min(first + tile, tokens.size()); ++i)
        scores.push_back(score(tokens[i], base_two));
      const float top = std::max(state.top, std::ranges::max(scores));
      const float rescale = power(std::exchange(state.top, top) - top);
      state.sum = math_.multiply(state.sum, rescale);
      for (float& element : state.out) element = math_.multiply(element, rescale);
      for (std::size_t i = 0; i < scores.size(); ++i) {
        const float weight = power(scores[i] - top);
        const float narrow = math_.operand(weight);
        state.sum = math_.add(state.sum, weight);
        for (std::size_t d = 0; d < value_size_; ++d)
          state.out[d] = math_.add(state.out[d], math_.multiply(narrow, tokens[first + i].value[d]));
      }
    }
    for (float& element : state.out) element = state.sum == 0 ? 0 : element / state.sum;
    return state;
  }

  Floats merged_splits() const {
    constexpr std::size_t kSplit = 24;
    std::vector<Softmax> splits;
    Floats lse;
    for (std::size_t first = 0; first < tokens_.size(); first += kSplit) {
      splits.push_back(softmax(std::span(tokens_).subspan(first, std::min(kSplit, tokens_.size() - first)), 8, false));
      lse.push_back(splits.back().top + std::log(splits.back().sum));
    }
    const float top = std::ranges::max(lse);
    float sum = 0;
    for (float one : lse) sum += std::exp(one - top);
    const float whole = top + std::log(sum);
    Floats out(value_size_);
    for (std::size_t i = 0; i < splits.size(); ++i) {
      for (std::size_t d = 0; d < value_size_; ++d)
        out[d] += std::exp(lse[i] - whole) * math_.partial(splits[i].out[d]);
    }
    return out;
  }

  Arithmetic math_;
  std::span<const float> query_;
  float scale_;
  std::size_t value_size_;
  float first_maximum_;
  std::vector<Token> tokens_;
};

}  // namespace

ProbeLaunch cpu_matmul(MatmulOrder order, EditTerms edit) {
  return [order, edit = std::move(edit)](const Probe& probe, Observed& run) {
    const ConsumerCase& c = probe.consumer_case();
    const auto& matmul = std::get<Matmul>(c.operation);
    const consumer::MatmulShape shape(matmul);
    const Arithmetic math{c.precision};
    const Floats x = operands_of(c, matmul.x);
    const Floats w = consumer::by_output_column(matmul, operands_of(c, matmul.w));
    const auto factors = order == MatmulOrder::Factored ? std::make_unique<Factors>(c, matmul) : nullptr;
    const Indices terms = terms_from(0, shape.k, edit);
    std::vector<double> y;
    for (Index cell = 0; cell < shape.m * shape.n; ++cell) {
      const float* left = &x[cell / shape.n * shape.k];
      const Index row = cell % shape.n * shape.k;
      Floats products;
      for (Index k : terms) products.push_back(math.multiply(left[k], w[row + k]));
      y.push_back(factors ? factors->dot(left, row, terms, math) : sum_of(products, order, math));
    }
    run.output = consumer::output_bytes(c.output, y);
  };
}

ProbeLaunch cpu_attention(AttentionOrder order, EditTerms edit, float first_maximum) {
  return [order, first_maximum, edit = std::move(edit)](const Probe& probe, Observed& run) {
    const ConsumerCase& c = probe.consumer_case();
    Attention open = std::get<Attention>(c.operation);
    open.k = consumer::without_token_masks(open.k);
    open.v = consumer::without_token_masks(open.v);
    const consumer::AttentionShape shape(open);
    const Floats q = operands_of(c, open.q);
    const Floats k = operands_of(c, open.k);
    const Floats v = operands_of(c, open.v);
    const auto lengths = probe.buffer<std::int32_t>("lens");
    const Index window = probe["window"];
    std::vector<double> out;
    for (Index query = 0; query < shape.batch * shape.heads; ++query) {
      const Index b = query / shape.heads;
      Row row({c.precision}, std::span(q).subspan(query * shape.key_size, shape.key_size), open.scale.value(),
              shape.value_size, first_maximum);
      for (Index s : terms_from(window > 0 ? std::max<Index>(lengths[b] - window, 0) : 0, lengths[b], edit)) {
        const Index token = shape.token(b, s, query % shape.heads / shape.group());
        row.add_token(&k[token * shape.key_size], &v[token * shape.value_size]);
      }
      for (float element : row.output(order)) out.push_back(element);
    }
    run.output = consumer::output_bytes(c.output, out);
  };
}

}  // namespace tile_verify::testing
