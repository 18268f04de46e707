// A starter's arguments, for the parameters that a kernel really has.
#pragma once

#include <span>
#include <string>

namespace tile_verify {

// One for each parameter, as the items of a JSON list. Pointers and integers each take the next of their kind from
// `usual`, which is such a list too. Those that are left over get a placeholder and a comment.
std::string fitted_arguments(const std::string& usual, std::span<const std::string> parameters);

}  // namespace tile_verify
