// The finite values that a tensor's codes can have, before its zero point and scales.
#pragma once

#include <tile_verify/case.hpp>

#include <bit>
#include <limits>

namespace tile_verify::probes {

class Alphabet {
 public:
  Alphabet(const Case& c, const Encoded& encoded);

  double least() const { return least_; }
  double most() const { return most_; }
  // Of 8 bits or fewer, or with a codebook, so that every code can be tried.
  bool is_narrow() const { return !letters_.empty(); }

  // With the bits of `high`.
  std::uint32_t nearest(double value) const;
  // Of a narrow alphabet.
  std::uint32_t any(std::uint64_t bits) const { return letters_[bits % letters_.size()].second; }

 private:
  Type type_;
  std::vector<std::pair<float, std::uint32_t>> letters_;  // Values and their codes, rising.
  double least_ = 0;
  double most_ = 0;
};

// Alphabet::nearest, for many cells. They ask for few values, again and again, and a search is slow.
class NearestCodes {
 public:
  explicit NearestCodes(const Alphabet& alphabet) : alphabet_(alphabet) {}

  std::uint32_t operator()(double value) {
    Answer& known = answers_[std::bit_cast<std::uint64_t>(value) * 0x9E3779B97F4A7C15 >> (64 - kPlaceBits)];
    if (known.value != value) known = {value, alphabet_.nearest(value)};
    return known.code;
  }

 private:
  static constexpr int kPlaceBits = 12;

  struct Answer {
    double value = std::numeric_limits<double>::quiet_NaN();
    std::uint32_t code = 0;
  };

  const Alphabet& alphabet_;
  std::vector<Answer> answers_{std::size_t{1} << kPlaceBits};
};

}  // namespace tile_verify::probes
