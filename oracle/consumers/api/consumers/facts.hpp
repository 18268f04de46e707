// What a consumer's kernel did for its first wrong element.
#pragma once

#include <tile_verify/consumer.hpp>

#include "diagnose/facts.hpp"

namespace tile_verify::consumer {

// As diagnose(), with what the traced run shows. A guess at the cause stays only if that bears it out.
diagnosis::Explanation diagnose_with(const diagnosis::TracedRun& traced_run, const ConsumerCase& c,
                                     const Reference& reference, const Observed& observed);

}  // namespace tile_verify::consumer
