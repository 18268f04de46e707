// A fingerprint of one right run, so that two builds or two machines can show that they agree.
#pragma once

#include <tile_verify/result.hpp>

namespace tile_verify {

// Every NaN counts as the same one, as it does when outputs are compared.
std::uint64_t digest_of(Index index, const Case& c, const Observed& observed);

}  // namespace tile_verify
