// Finds the subject that a file describes. All throw BadInput, and NothingToDraw for a family that has no case.
#pragma once

#include "campaign/subject.hpp"

namespace tile_verify {

std::shared_ptr<const Subject> open_subject(const std::filesystem::path& file);

// Refuses a family.
std::shared_ptr<const Specimen> open_specimen(const std::filesystem::path& file);

// Refuses a family, and any other subject than reads.
Case open_read(const std::filesystem::path& file);

}  // namespace tile_verify
