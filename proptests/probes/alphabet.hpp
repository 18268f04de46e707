// The finite values that a tensor's codes can have, before its zero point and scales.
#pragma once

#include <tile_verify/case.hpp>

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

}  // namespace tile_verify::probes
