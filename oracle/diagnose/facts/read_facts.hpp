#pragma once

#include "cause.hpp"
#include "diagnose/facts.hpp"
#include "values/evidence.hpp"

namespace tile_verify::diagnosis {

// Adds what the kernel did for the first wrong cell, and drops the suspects that this contradicts.
void add_facts(Part& part, const Evidence& evidence, const TracedRun& traced_run, std::size_t output);

}  // namespace tile_verify::diagnosis
