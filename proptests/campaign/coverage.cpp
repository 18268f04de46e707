#include "campaign/coverage.hpp"

#include "feature_list.hpp"

namespace tile_verify {
namespace {

const std::vector<coverage::Feature>& all_features() {
  static const std::vector<coverage::Feature> features = [] {
    std::vector<coverage::Feature> listed;
    coverage::list_walk_features(listed);
    coverage::list_read_features(listed);
    return listed;
  }();
  return features;
}

}  // namespace

Features features_of(const Case& c, const Features& sought) {
  Features found;
  const auto& features = all_features();
  for (std::size_t i = 0; i < features.size(); ++i) found.set(i, sought.test(i) && features[i].is_in(c));
  return found;
}

std::vector<FeatureGroup> coverage_groups(const Features& reached) {
  std::vector<FeatureGroup> groups;
  const auto& features = all_features();
  for (std::size_t i = 0; i < features.size(); ++i) {
    if (groups.empty() || groups.back().name != features[i].group) groups.push_back({features[i].group});
    (reached.test(i) ? groups.back().reached : groups.back().missed).push_back(features[i].name);
  }
  return groups;
}

}  // namespace tile_verify
