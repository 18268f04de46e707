// A file to start from, for any subject.
#pragma once

#include "families/starter.hpp"

namespace tile_verify {

// A consumer by its name, a quantizer for a writer of a format or a type, and otherwise starter_text().
std::string subject_starter(const StarterOptions& options);

}  // namespace tile_verify
