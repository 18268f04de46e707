// The values that a relaxed contract allows in place of the exact one.
#pragma once

#include <tile_verify/case.hpp>

namespace tile_verify {

bool relaxes_values(const Contract& contract);

bool may_hold_anything(const Contract& contract, const Case& c, const Coords& x);

// Whether `contract`, which need not be the case's own, lets cell x hold these bits.
bool excuses(const Contract& contract, const Case& c, const Coords& x, std::uint32_t actual);

// The codes of the scale tensors, at every depth, that cell x is decoded with.
std::vector<std::uint32_t> scale_codes_at(const Case& c, const Coords& x);

}  // namespace tile_verify
