#include "memory/streams.hpp"

#include <algorithm>

namespace tile_verify::simulator {
namespace {

void advance(Marker& clock, const Marker& to) {
  clock.done.resize(std::max(clock.done.size(), to.done.size()));
  for (std::size_t i = 0; i < to.done.size(); ++i) clock.done[i] = std::max(clock.done[i], to.done[i]);
}

}  // namespace

Marker& Streams::clock_of(StreamId stream) {
  clocks_.resize(std::max(clocks_.size(), index_of(stream) + 1));
  return clocks_[index_of(stream)];
}

const std::shared_ptr<const Work>& Streams::begin(Call call, std::string what) {
  Marker& clock = clock_of(call.stream);
  advance(clock, host_);
  clock.done.resize(std::max(clock.done.size(), index_of(call.stream) + 1));
  current_ = std::make_shared<const Work>(Work{call, ++clock.done[index_of(call.stream)], std::move(what)});
  return current_;
}

Marker Streams::mark(StreamId stream) const {
  return index_of(stream) < clocks_.size() ? clocks_[index_of(stream)] : Marker{};
}

void Streams::wait(StreamId stream, const Marker& marker) { advance(clock_of(stream), marker); }

void Streams::host_wait(const Marker& marker) { advance(host_, marker); }

void Streams::host_wait_for_all() {
  for (const Marker& clock : clocks_) advance(host_, clock);
}

}  // namespace tile_verify::simulator
