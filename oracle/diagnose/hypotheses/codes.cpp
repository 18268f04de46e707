// The right code is read, and given the wrong value.
#include <fmt/format.h>

#include <cmath>

#include "hypotheses/hypothesis.hpp"
#include "model/floats.hpp"
#include "model/parts.hpp"

namespace tile_verify::diagnosis {
namespace {

using ValueOf = std::function<float(std::uint32_t code, float right)>;

// The tensors whose codes stand for their type's own values.
std::vector<const Encoded*> plain_tensors(const Case& c, Type type) {
  std::vector<const Encoded*> tensors;
  model::for_each_encoded(c, [&](const Encoded& encoded, const model::Path&, std::size_t) {
    if (encoded.codes.type == type && !encoded.codebook && !encoded.high) tensors.push_back(&encoded);
  });
  return tensors;
}

// For every tensor of the type at once, and for each alone.
void add_misdecoded(Hypotheses& list, Type type, Cause cause, const std::string& reason, const ValueOf& value_of,
                    Depth depth = Depth::Mechanism) {
  const std::vector<const Encoded*> tensors = plain_tensors(list.of(), type);
  const auto add = [&](std::vector<const Encoded*> set) {
    const auto plain = [set = std::move(set), value_of](const Encoded& encoded, std::uint32_t code, float right) {
      return std::ranges::count(set, &encoded) > 0 ? value_of(code, right) : right;
    };
    list.add_misread(cause, reason, {.plain = plain}, depth);
  };
  if (tensors.size() > 1) add(tensors);
  for (const Encoded* one : tensors) add({one});
}

void add_other_types(Hypotheses& list, Type type) {
  for (Type other : all_types()) {
    if (other == type || bits_of(other) != bits_of(type)) continue;
    if (is_fnuz(other) && !name_of(other).starts_with(name_of(type))) continue;  // Only its twin is mistaken for it.
    const auto value_of = [other](std::uint32_t code, float) { return model::value_of_code(other, code); };
    if (is_integer(type) && is_integer(other)) {
      const std::string_view how = is_unsigned(type) ? "sign-extended" : "zero-extended, so negative codes are large";
      add_misdecoded(list, type, Cause::SignExtension, fmt::format("{} was {}", name_of(type), how), value_of);
    } else {
      add_misdecoded(list, type, Cause::WrongType, fmt::format("{} was decoded as {}", name_of(type), name_of(other)),
                     value_of, Depth::Symptom);
    }
  }
}

void add_e8m0_ends(Hypotheses& list) {
  const auto add = [&](const std::string& reason, const ValueOf& value_of) {
    add_misdecoded(list, Type::E8M0, Cause::SpecialCode, reason, value_of);
  };
  add("e8m0 code 0 gives 0, not 2^-127, or code 255 infinity, not NaN, as a bare shift into the exponent does",
      [](std::uint32_t code, float) { return F32{code << 23}.value(); });
  add("e8m0 code 255 gives infinity, not NaN",
      [](std::uint32_t code, float right) { return code == 255 ? INFINITY : right; });
}

// The codes whose exponent is all zeros, or all ones, decoded like the others.
void add_normal_formula(Hypotheses& list, Type type, int exponent_bits) {
  const int mantissa_bits = bits_of(type) - 1 - exponent_bits;
  const auto exponent_of = [=](std::uint32_t code) {
    return static_cast<int>(code >> mantissa_bits) % (1 << exponent_bits);
  };
  const auto normal = [=](std::uint32_t code) {
    const auto significand = static_cast<float>(code % (1U << mantissa_bits) + (1U << mantissa_bits));
    const float magnitude = std::ldexp(significand, exponent_of(code) - (1 << (exponent_bits - 1)) + 1 - mantissa_bits);
    return code >> (bits_of(type) - 1) != 0 ? -magnitude : magnitude;
  };
  const auto add = [&](std::string_view codes, std::function<bool(std::uint32_t, float)> affected) {
    add_misdecoded(list, type, Cause::SpecialCode,
                   fmt::format("{}'s {} took the formula for normal numbers", name_of(type), codes),
                   [normal, affected = std::move(affected)](std::uint32_t code, float right) {
                     return affected(code, right) ? normal(code) : right;
                   });
  };
  add("subnormals", [=](std::uint32_t code, float right) { return exponent_of(code) == 0 && right != 0; });
  add("zeros and subnormals", [=](std::uint32_t code, float) { return exponent_of(code) == 0; });
  add("codes that are not finite", [](std::uint32_t, float right) { return !std::isfinite(right); });
  add("special codes", [](std::uint32_t, float right) { return right != 0; });
  add("special codes", [](std::uint32_t, float) { return true; });
  add_misdecoded(list, type, Cause::FlushedSubnormals,
                 fmt::format("{}'s subnormals were decoded as zero", name_of(type)),
                 [=](std::uint32_t code, float right) { return exponent_of(code) == 0 ? right * 0.0F : right; });
}

void add_unsigned_difference(Hypotheses& list, int bits) {
  const auto value = [bits](const Encoded&, Terms terms) {
    if (terms.zero && terms.code < *terms.zero) {
      const double modulus = std::ldexp(1.0, bits);
      terms.code = static_cast<float>(std::fmod(static_cast<double>(terms.code) - *terms.zero, modulus) + modulus);
      terms.zero.reset();
    }
    return terms.value();
  };
  list.add_misread(Cause::UnsignedZeroPoint,
                   fmt::format("the zero point was subtracted in {} unsigned bits, so codes below it wrap", bits),
                   {.value = value});
}

}  // namespace

void add_code_hypotheses(Hypotheses& list) {
  for (Type type : all_types()) add_other_types(list, type);
  add_e8m0_ends(list);
  add_normal_formula(list, Type::E2M1, 2);
  add_normal_formula(list, Type::E4M3, 4);
  add_normal_formula(list, Type::E5M2, 5);
  add_normal_formula(list, Type::F16, 5);
  for (int bits : {32, 16, 8, 4, 2}) add_unsigned_difference(list, bits);
}

}  // namespace tile_verify::diagnosis
