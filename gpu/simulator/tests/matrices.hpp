// Matrices of codes for the tests of tensor cores. scripts/tensor-sums draws the same ones for the mmasim package.
#pragma once

#include "snippets/snippet.hpp"
#include "support/files.hpp"

#include <cstring>
#include <map>
#include <sstream>

namespace tile_verify::ptx::matrices {

inline constexpr int kTrials = 24;

// Rows, or B's columns.
using Matrix = std::vector<std::vector<std::uint64_t>>;

inline std::pair<int, int> exponent_and_fraction_bits(const std::string& name) {
  static const std::map<std::string, std::pair<int, int>> formats{
      {"f16", {5, 10}}, {"bf16", {8, 7}}, {"tf32", {8, 23}}, {"f32", {8, 23}}, {"f64", {11, 52}}, {"e4m3", {4, 3}},
      {"e5m2", {5, 2}}, {"e3m2", {3, 2}}, {"e2m3", {2, 3}},  {"e2m1", {2, 1}}, {"ue8m0", {8, 0}}, {"ue4m3", {4, 3}}};
  return formats.at(name);
}

inline int room_of(const std::string& name) {
  const auto [exponent, fraction] = exponent_and_fraction_bits(name);
  return name[0] == 'u' ? 8 : std::max(8, 1 + exponent + fraction);
}

// Trials take exponents near 1, far apart, subnormal, of any code, small and large. The last six are mostly zeros.
inline Matrix drawn(const std::string& name, int trial, std::uint64_t operand, int lines, int depth) {
  const auto [exponent_bits, fraction_bits] = exponent_and_fraction_bits(name);
  const std::uint64_t count = 1U << exponent_bits;
  const std::pair<std::uint64_t, std::uint64_t> ranges[] = {
      {count / 2 - 2, 4}, {count / 4, count / 2},         {0, 3},
      {0, count},         {count / 4 - 1, count / 8 + 1}, {count / 2, count / 4}};
  const auto [first, span] = ranges[trial % 6];
  Matrix matrix(lines, std::vector<std::uint64_t>(depth));
  for (int i = 0; i < lines * depth; ++i) {
    const std::uint64_t choice = snippets::scrambled(static_cast<std::uint64_t>(trial) << 32 | operand << 20 | i);
    if ((choice >> 8) % 8 < (trial >= 18 ? 7U : 1U)) continue;
    const std::uint64_t sign = name[0] == 'u' ? 0 : choice & 1;
    matrix[i / depth][i % depth] = (sign << exponent_bits | (first + (choice >> 16) % span)) << fraction_bits |
                                   (snippets::scrambled(choice) & low_bits(fraction_bits));
  }
  return matrix;
}

// Without a swizzle: 16 bytes of each of eight lines, the next 16 of each, and then the next eight lines.
inline void append_unswizzled(std::vector<std::uint8_t>& bytes, const Matrix& matrix, int size) {
  const std::size_t start = bytes.size();
  bytes.resize(start + 32 * matrix.size());
  for (std::size_t line = 0; line < matrix.size(); ++line) {
    for (std::size_t byte = 0; byte < 32; byte += size) {
      std::memcpy(&bytes[start + line / 8 * 256 + byte / 16 * 128 + line % 8 * 16 + byte % 16],
                  &matrix[line][byte / size], size);
    }
  }
}

// All NaNs count as one.
inline std::uint64_t digest_with(std::uint64_t digest, const Matrix& result, const std::string& name) {
  for (const auto& row : result) {
    for (const std::uint64_t code : row) {
      const bool is_nan = (code & low_bits(room_of(name) - 1)) > snippets::infinity_of(*type_named(name));
      digest = snippets::scrambled(digest ^ (is_nan ? 1 : code));
    }
  }
  return digest;
}

struct RecordedForm {
  int architecture = 0;
  std::string text;                // Such as "m16n8k16.f32.f16.f16.f32".
  std::vector<std::string> parts;  // Between its dots.
  std::uint64_t digest = 0;
};

inline std::vector<RecordedForm> recorded_forms(std::string_view mnemonic) {
  std::istringstream file(
      tile_verify::testing::read_text(tile_verify::testing::source_path("tests/data/vectors/tensor_sums.tsv")));
  std::vector<RecordedForm> forms;
  std::string named;
  for (RecordedForm form; file >> std::dec >> form.architecture >> named >> form.text >> std::hex >> form.digest;
       form = {}) {
    std::istringstream text(form.text);
    for (std::string part; std::getline(text, part, '.');) form.parts.push_back(part);
    if (named == mnemonic) forms.push_back(form);
  }
  return forms;
}

}  // namespace tile_verify::ptx::matrices
