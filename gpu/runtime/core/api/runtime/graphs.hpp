// Capturing streams into graphs, and running those.
#pragma once

#include "runtime/streams.hpp"

namespace tile_verify::runtime {

class Graphs {
 public:
  Graphs(simulator::Simulator& simulator, Streams& streams) : simulator_(simulator), streams_(streams) {}

  void begin_capture(Stream& stream, cudaStreamCaptureMode mode);
  cudaGraph_t end_capture(Stream& stream);
  static cudaStreamCaptureStatus status(const Stream& stream);
  static cudaStreamCaptureMode exchange_thread_mode(cudaStreamCaptureMode mode);
  // For calls such as cudaMalloc, which a replay would not repeat.
  void refuse_unsafe_call();

  Handles<cudaGraph_t, const Graph> captured;
  Handles<cudaGraphExec_t, std::shared_ptr<const Graph>> instances;
  cudaGraphExec_t instantiate(cudaGraph_t graph, unsigned long long flags);
  bool update(cudaGraphExec_t instance, cudaGraph_t graph);  // False where the two differ in shape.
  void launch(cudaGraphExec_t instance, Stream& stream, simulator::CallId call);

 private:
  void replay(const Graph& graph, simulator::StreamId stream);

  simulator::Simulator& simulator_;
  Streams& streams_;
  std::uint64_t captures_ = 0;
};

}  // namespace tile_verify::runtime
