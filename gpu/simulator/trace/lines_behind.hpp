// The lines of source that recorded values were computed on.
#pragma once

#include "trace/tracer.hpp"

namespace tile_verify::ptx {

class LinesBehind {
 public:
  // It answers for these nodes, and for all that they came from.
  LinesBehind(const Tracer& tracer, std::span<const std::uint32_t> nodes);

  const std::vector<std::string>& sources() const { return sources_; }
  Provenance::Lines own_line(std::uint32_t node) const;
  // Its own, and those of all that it came from: with or without the addresses of the accesses on the way.
  Provenance::Lines with_addresses(Origin origin) const { return behind(origin).all; }
  Provenance::Lines without_addresses(Origin origin) const { return behind(origin).of_values; }

 private:
  using Place = std::pair<const Program*, std::uint32_t>;  // And a site.

  struct Behind {
    Provenance::Lines all;
    Provenance::Lines of_values;
  };

  Behind behind(Origin origin) const;
  std::optional<Place> place_of(std::uint32_t node) const;
  void number_the_lines();

  const Tracer& tracer_;
  std::vector<std::uint32_t> nodes_;  // In rising order.
  std::vector<Behind> lines_;         // For each of those.
  std::vector<std::string> sources_;
  std::map<Place, Provenance::Lines> line_at_;
};

}  // namespace tile_verify::ptx
