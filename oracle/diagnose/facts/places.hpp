// Between the bytes of a buffer and a case's own words for them.
#pragma once

#include "diagnose/facts.hpp"

namespace tile_verify::diagnosis {

// One stored field that the oracle reads for a cell.
struct Need {
  const Tensor* tensor = nullptr;
  std::string role;  // Empty for the operand's codes; otherwise such as "scale".
  Coords cell;
  Coords place;  // After the window and paging.
  Index first_bit = 0;
  int bits = 0;
};

std::vector<Need> needs_of(const Case& c, const Coords& cell);

// Those bits of a load, counted from its first, that are the need's.
std::uint64_t overlap(const Case& c, const Need& need, const Provenance::Load& load);

// The first bit that the load was used for, from its buffer's start.
Index first_used_bit(const Provenance::Load& load);

// "pool byte 3,680", or "codes byte 7, bits 4-7".
std::string used_bytes_text(const Provenance::Load& load);

// "table[0, 2] = 7 at gather.cu:13  ->  page 7, slot 3, d=0  ->  pool byte 3,680 at gather.cu:14"
std::string load_text(std::span<const Case> operands, const Provenance& provenance, const Provenance::Load& load);

// The first of those three steps, for any load.
std::string index_text(std::span<const Case> operands, const Provenance::Load& load);

}  // namespace tile_verify::diagnosis
