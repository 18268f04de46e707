// A running worker. It is started by exec, never by a bare fork, so the parent's threads and its own CUDA state do not
// matter; and in a session of its own, so the terminal's signals reach only the parent.
#pragma once

#include <sys/types.h>

#include <array>

#include "channel.hpp"
#include "options.hpp"

namespace tile_verify::cuda {

class Process {
 public:
  // Throws BackendUnavailable.
  explicit Process(const Options& options);
  ~Process();

  const Channel& channel() const { return channel_; }
  void kill() const;  // For one that will not end when asked.

 private:
  Process(const Options& options, std::array<int, 2> sockets);

  Channel channel_;
  pid_t id_ = 0;
};

}  // namespace tile_verify::cuda
