// Which calls happen before which: a vector clock for each stream, and one for the host.
#pragma once

#include "simulator/simulator.hpp"

namespace tile_verify::simulator {

// One launch, copy, fill or free.
struct Work {
  Call call;
  std::uint64_t number = 0;  // Among its stream's, from 1.
  std::string what;          // Such as "a copy to the device".
};

class Streams {
 public:
  // It is the current work until the next begins.
  const std::shared_ptr<const Work>& begin(Call call, std::string what);
  const std::shared_ptr<const Work>& current() const { return current_; }
  bool precedes_current(const Work& work) const { return covers(clocks_[index_of(current_->call.stream)], work); }
  bool is_settled(const Work& work) const { return covers(host_, work); }  // It precedes all work to come.

  Marker mark(StreamId stream) const;
  void wait(StreamId stream, const Marker& marker);
  void host_wait(const Marker& marker);
  void host_wait_for_all();

 private:
  static std::size_t index_of(StreamId stream) { return static_cast<std::size_t>(stream); }
  static bool covers(const Marker& marker, const Work& work) {
    const std::size_t stream = index_of(work.call.stream);
    return stream < marker.done.size() && work.number <= marker.done[stream];
  }
  Marker& clock_of(StreamId stream);

  std::vector<Marker> clocks_;
  Marker host_;
  std::shared_ptr<const Work> current_;
};

}  // namespace tile_verify::simulator
