// Finds the change to a sum that would make it what a kernel gave.
#pragma once

#include <tile_verify/consumer.hpp>

namespace tile_verify::consumer {

// One row of the output, along its last axis, in which some element is wrong.
struct WrongRow {
  Index row = 0;
  std::span<const double> expected;
  std::span<const double> bound;
  std::vector<double> got;
  OutputType type = OutputType::F32;
  Index first_wrong = 0;

  Index width() const { return std::ssize(got); }
  // Whether a kernel that aimed at `guess` could have given this element.
  bool fits(Index i, double guess) const;
  bool fits(std::span<const double> guess) const;
  bool is_zero() const;
  bool has_nan() const;
};

struct Blame {
  std::string cause;  // As in Diagnosis: empty unless there is a single explanation.
  std::string text;   // Empty if there is none.
};

// A row as the sum of its terms, or as their weighted mean.
struct Sum {
  std::vector<double> terms;    // One row's width for each, times its weight.
  std::vector<double> weights;  // Empty for a plain sum.
  double more_weight = 0;       // Of no term, such as a sink's.
  std::vector<bool> counted;    // False for a term that lies in memory, but is no part of the sum.
};

enum class Change : std::uint8_t { Missing, Repeated, Foreign };

// Terms `first` to `last`, inclusive.
struct ChangedTerms {
  Change change = Change::Missing;
  Index first = 0;
  Index last = 0;
};

// The first few runs of terms that would explain the row, shortest first.
std::vector<ChangedTerms> changes_that_explain(const Sum& sum, const WrongRow& row);

// "missing", "repeated" or "foreign".
std::string_view name_of(Change change);

Blame blame_attention(const ConsumerCase& c, const Attention& attention, const WrongRow& row);
Blame blame_routing(const ConsumerCase& c, const Matmul& matmul, const WrongRow& row);
Blame blame_matmul(const ConsumerCase& c, const Matmul& matmul, const WrongRow& row);

}  // namespace tile_verify::consumer
