// A quantizer's outputs: what they should hold, and whether they do.
#pragma once

#include "diagnose/facts.hpp"
#include "encoding/cells.hpp"

namespace tile_verify::encoding {

// For each of Quantizer::outputs, pieces that are rising and apart. Any other byte is as it was before the kernel ran.
using Pieces = std::vector<std::vector<Patch>>;

// A quantizer with its cells worked out. Its source is valid, and both checks of its target have passed.
class Encoding {
 public:
  explicit Encoding(Quantizer q);  // Throws Refused.

  const Quantizer& quantizer() const { return quantizer_; }
  const std::vector<Group>& groups() const { return groups_; }

  // Some bits of one byte of an output.
  struct Bits {
    Index byte = 0;
    std::uint8_t mask = 0;
  };
  // Those of output `i` that a cell or a group writes, rising, each byte once.
  std::span<const Bits> written_bits(std::size_t i) const { return written_[i]; }

 private:
  Quantizer quantizer_;
  std::vector<Group> groups_;
  std::vector<std::vector<Bits>> written_;
};

// One of the results that pass.
Pieces expected_pieces(const Encoding& encoding);

struct Comparison {
  bool is_right = true;
  Index judged = 0;          // Cells.
  Index unjudged = 0;        // Those for which correct kernels differ, such as NaN in a type that has none.
  std::uint64_t digest = 0;  // Of the judged codes.
};

Comparison compare(const Encoding& encoding, const Pieces& got);

// A run of the same kernel that also failed.
struct Witness {
  const Encoding& encoding;
  const Pieces& got;
};

// For outputs that are not right. Another recipe is named only if it explains the witness too.
diagnosis::Explanation diagnose(const Encoding& encoding, const Pieces& got, const Witness* witness = nullptr,
                                const diagnosis::TracedRun* traced_run = nullptr);

}  // namespace tile_verify::encoding
