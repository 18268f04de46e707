#include "trace/lines_behind.hpp"

#include <algorithm>

namespace tile_verify::ptx {
namespace {

// Of "gather.cu:13". A shorter number is a smaller one.
auto file_and_line(const std::string& source) {
  return std::tuple(source.substr(0, source.rfind(':')), source.size(), source);
}

}  // namespace

LinesBehind::LinesBehind(const Tracer& tracer, std::span<const std::uint32_t> nodes) : tracer_(tracer) {
  std::vector<bool> is_wanted(nodes.empty() ? 1 : std::ranges::max(nodes) + 1);
  for (const std::uint32_t node : nodes) is_wanted[node] = true;
  for (auto node = static_cast<std::uint32_t>(is_wanted.size() - 1); node > 0; --node) {
    if (!is_wanted[node]) continue;
    nodes_.push_back(node);
    for (const Origin input : tracer.node(node).inputs) is_wanted[node_of(input)] = true;
  }
  std::ranges::reverse(nodes_);
  number_the_lines();
  for (const std::uint32_t node : nodes_) {
    const TraceNode& traced = tracer.node(node);
    Behind lines{own_line(node), own_line(node)};
    for (int input = 0; input < 3; ++input) {
      const Behind earlier = behind(traced.inputs[input]);
      const bool is_address = traced.kind != TraceNode::Kind::Compute && traced.steers(input);
      lines.all |= earlier.all;
      if (!is_address) lines.of_values |= earlier.of_values;
    }
    lines_.push_back(lines);
  }
}

std::optional<LinesBehind::Place> LinesBehind::place_of(std::uint32_t node) const {
  const TraceNode& traced = tracer_.node(node);
  if (!is_an_instruction(traced)) return std::nullopt;
  return Place{&tracer_.launch_of(node).kernel.program(), traced.actor.site};
}

void LinesBehind::number_the_lines() {
  for (const std::uint32_t node : nodes_) {
    const std::optional<Place> place = place_of(node);
    if (place && line_at_.try_emplace(*place).second) sources_.push_back(place->first->source_of(place->second));
  }
  std::ranges::sort(sources_, {}, file_and_line);
  sources_.erase(std::ranges::unique(sources_).begin(), sources_.end());
  sources_.resize(std::min(sources_.size(), Provenance::Lines().size()));
  for (auto& [place, line] : line_at_) {
    const auto found = std::ranges::find(sources_, place.first->source_of(place.second));
    if (found != sources_.end()) line.set(found - sources_.begin());
  }
}

Provenance::Lines LinesBehind::own_line(std::uint32_t node) const {
  const std::optional<Place> place = place_of(node);
  return place ? line_at_.at(*place) : Provenance::Lines();
}

LinesBehind::Behind LinesBehind::behind(Origin origin) const {
  if (node_of(origin) == 0) return {};
  return lines_[std::ranges::lower_bound(nodes_, node_of(origin)) - nodes_.begin()];
}

}  // namespace tile_verify::ptx
