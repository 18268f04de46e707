// A running worker, in a session of its own, so that the terminal's signals reach only the parent.
#pragma once

#include <array>

#include "channel.hpp"
#include "options.hpp"
#include "support/process.hpp"

namespace tile_verify::cuda {

class WorkerProcess {
 public:
  // Throws BackendUnavailable.
  explicit WorkerProcess(const Options& options);
  ~WorkerProcess();

  const Channel& channel() const { return channel_; }
  void kill() const;  // For one that will not end when asked.

 private:
  WorkerProcess(const Options& options, std::array<int, 2> sockets);

  Channel channel_;
  Process process_;
};

}  // namespace tile_verify::cuda
