// Valid cases over the whole case format, drawn to favour edges.
#pragma once

#include <tile_verify/case.hpp>

#include <optional>
#include <vector>

namespace tile_verify {

// What a generated case must be like. Whatever is left out is drawn.
struct Constraints {
  Index max_cells = 4096;
  std::optional<std::size_t> rank;
  std::optional<bool> paged;  // A paged case has two axes or more.
  std::vector<Type> types;    // Of the operand; empty for all but the two fnuz types.
  std::optional<OutputType> output;
  bool huge_buffers = true;  // Sparse ones of up to 1 TiB. Turn this off to copy every buffer to a device.
};

// Depends on its arguments alone, on every platform. Throws BadInput for constraints that no case can meet.
Case generate_case(std::uint64_t seed, Index index, const Constraints& constraints = {});

bool meets(const Case& c, const Constraints& constraints);

}  // namespace tile_verify
