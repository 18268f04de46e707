#include "alphabet.hpp"

#include <algorithm>
#include <cmath>

#include "consumers/rounding.hpp"
#include "model/decode.hpp"
#include "model/floats.hpp"
#include "model/tensor.hpp"

namespace tile_verify::probes {
namespace {

OutputType float_type(Type type) {
  return type == Type::F16 ? OutputType::F16 : type == Type::BF16 ? OutputType::BF16 : OutputType::F32;
}

}  // namespace

Alphabet::Alphabet(const Case& c, const Encoded& encoded) : type_(encoded.codes.type) {
  const int bits = model::code_bits(encoded);
  if (bits <= 8 || encoded.codebook) {
    for (std::uint32_t code = 0; code < 1U << bits; ++code) {
      const float value = model::plain_value(c, encoded, code);
      if (std::isfinite(value)) letters_.emplace_back(value, code);
    }
    if (letters_.empty()) letters_.emplace_back(0, 0);  // A codebook of NaN, which the reference will refuse.
    std::ranges::sort(letters_);
    least_ = letters_.front().first;
    most_ = letters_.back().first;
  } else if (is_integer(type_)) {
    least_ = is_unsigned(type_) ? 0 : -std::ldexp(1, bits - 1);
    most_ = least_ + std::ldexp(1, bits) - 1;
  } else {
    most_ = consumer::rounding_of(float_type(type_)).largest;
    least_ = -most_;
  }
}

std::uint32_t Alphabet::nearest(double value) const {
  value = std::clamp(value, least_, most_);
  if (!is_narrow()) {
    return is_integer(type_) ? static_cast<std::uint32_t>(std::llround(value))
                             : model::output_bits(float_type(type_), static_cast<float>(value));
  }
  auto above = std::ranges::lower_bound(letters_, value, {}, [](const auto& letter) { return double{letter.first}; });
  if (above != letters_.begin() && value - above[-1].first < above->first - value) --above;
  return above->second;
}

}  // namespace tile_verify::probes
