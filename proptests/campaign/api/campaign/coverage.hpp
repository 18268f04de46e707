// The features and edges that a campaign can reach.
#pragma once

#include <tile_verify/case.hpp>

#include <bitset>

#include "report/report.hpp"

namespace tile_verify {

// One bit for each feature, in the order of coverage_groups().
using Features = std::bitset<192>;

// Only those that are `sought` are looked for, since some take a pass over the cells.
Features features_of(const Case& c, const Features& sought);

std::vector<FeatureGroup> coverage_groups(const Features& reached);

}  // namespace tile_verify
