// A family of cases: a case file with variables, preconditions, expressions, or buffers by role.
#pragma once

#include "campaign/case_source.hpp"
#include "files/json.hpp"

#include <memory>

namespace tile_verify {

// Throws Refused for a mistake in the file, and NothingToDraw if its preconditions reject nearly everything.
// Drawing throws Refused too, where only some values of the variables break a rule.
std::unique_ptr<CaseSource> family_source(Document document);

// The same, or null if the file is a plain case.
std::unique_ptr<CaseSource> open_family(const std::filesystem::path& file);

}  // namespace tile_verify
