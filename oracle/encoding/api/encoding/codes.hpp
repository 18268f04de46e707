// The code of a value, in any type.
#pragma once

#include "encoding/recipe.hpp"

namespace tile_verify::encoding {

// A tensor's type, with the bits of its `high`.
class CodeType {
 public:
  explicit CodeType(Type type) : type_(type), bits_(bits_of(type)) {}
  explicit CodeType(const Encoded& encoded);

  int bits() const { return bits_; }
  bool is_integer() const { return tile_verify::is_integer(type_); }
  bool has_nan() const { return !is_integer() && type_ != Type::E2M1; }
  bool has_infinity() const { return type_ == Type::E5M2 || (!is_integer() && bits_ > 8); }
  double least() const;  // Finite.
  double most() const;

  double value_of(std::uint32_t code) const;
  // An integer type takes a whole number. NaN gives the type's NaN, or the code 0 if it has none.
  std::uint32_t code_of(double value, Rounding rounding, Overflow overflow) const;

 private:
  std::uint32_t float_code_of(double value, Rounding rounding, Overflow overflow) const;

  Type type_;
  int bits_;
};

// The whole number that `value` rounds to. The two ways of adding a half are the caller's.
double rounded(double value, Rounding rounding);

}  // namespace tile_verify::encoding
