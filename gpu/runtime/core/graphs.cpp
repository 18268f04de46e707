#include "runtime/graphs.hpp"

#include <algorithm>
#include <utility>

namespace tile_verify::runtime {
namespace {

thread_local cudaStreamCaptureMode thread_mode = cudaStreamCaptureModeGlobal;

void require_mode(cudaStreamCaptureMode mode) {
  require(mode == cudaStreamCaptureModeGlobal || mode == cudaStreamCaptureModeThreadLocal ||
          mode == cudaStreamCaptureModeRelaxed);
}

bool all_lead_to(const Graph& graph, const std::vector<std::size_t>& last_nodes) {
  std::vector<bool> joined(graph.nodes.size());
  for (const std::size_t node : last_nodes) joined[node] = true;
  for (std::size_t node = joined.size(); node-- > 0;) {
    if (!joined[node]) return false;
    for (const std::size_t earlier : graph.nodes[node].after) joined[earlier] = true;
  }
  return true;
}

}  // namespace

void Graphs::begin_capture(Stream& stream, cudaStreamCaptureMode mode) {
  require_mode(mode);
  require(&stream != &streams_[cudaStreamLegacy], cudaErrorStreamCaptureUnsupported);
  require(!stream.is_capturing(), cudaErrorIllegalState);
  stream.began = std::make_shared<Capture>(Capture{.mode = mode, .id = ++captures_});
  stream.point = {stream.began};
}

cudaGraph_t Graphs::end_capture(Stream& stream) {
  require(stream.is_capturing(), cudaErrorIllegalState);
  require(stream.began != nullptr, cudaErrorStreamCaptureUnmatched);
  require(stream.began->mode == cudaStreamCaptureModeRelaxed || stream.began->thread == std::this_thread::get_id(),
          cudaErrorStreamCaptureWrongThread);
  const std::shared_ptr<Capture> capture = std::exchange(stream.began, nullptr);  // Every stream leaves it with this.
  require(!capture->invalidated, cudaErrorStreamCaptureInvalidated);
  require(all_lead_to(capture->graph, stream.point.last_nodes), cudaErrorStreamCaptureUnjoined);
  return captured.add(std::make_shared<const Graph>(std::move(capture->graph)));
}

cudaStreamCaptureStatus Graphs::status(const Stream& stream) {
  const auto capture = stream.point.capture.lock();
  if (!capture) return cudaStreamCaptureStatusNone;
  return capture->invalidated ? cudaStreamCaptureStatusInvalidated : cudaStreamCaptureStatusActive;
}

cudaStreamCaptureMode Graphs::exchange_thread_mode(cudaStreamCaptureMode mode) {
  require_mode(mode);
  return std::exchange(thread_mode, mode);
}

void Graphs::refuse_unsafe_call() {
  if (thread_mode == cudaStreamCaptureModeRelaxed) return;
  for (const Stream* stream : streams_.capturing()) {
    if (!stream->began || stream->began->mode == cudaStreamCaptureModeRelaxed) continue;
    if (stream->began->thread == std::this_thread::get_id() ||
        (stream->began->mode == cudaStreamCaptureModeGlobal && thread_mode == cudaStreamCaptureModeGlobal)) {
      stream->began->invalidated = true;
      throw Failure{cudaErrorStreamCaptureUnsupported};
    }
  }
}

cudaGraphExec_t Graphs::instantiate(cudaGraph_t graph, unsigned long long flags) {
  constexpr unsigned long long kHarmless = cudaGraphInstantiateFlagUseNodePriority;
  if ((flags & ~kHarmless) != 0) throw CannotRun("a graph's flags other than UseNodePriority are not implemented");
  return instances.add(std::make_shared<std::shared_ptr<const Graph>>(captured.at(graph)));
}

bool Graphs::update(cudaGraphExec_t instance, cudaGraph_t graph) {
  const bool same_shape = std::ranges::equal(instances[instance]->nodes, captured[graph].nodes, {}, &Graph::Node::after,
                                             &Graph::Node::after);
  if (same_shape) instances[instance] = captured.at(graph);
  return same_shape;
}

void Graphs::launch(cudaGraphExec_t instance, Stream& stream, simulator::CallId call) {
  streams_.submit(stream, call, [this, graph = instances[instance]](simulator::Call on) { replay(*graph, on.stream); });
}

// Each lane is a stream of its own, so that branches race as they would on a GPU.
void Graphs::replay(const Graph& graph, simulator::StreamId stream) {
  const simulator::Marker start = simulator_.mark(stream);
  std::vector lanes{stream};
  while (lanes.size() < graph.lanes) simulator_.wait(lanes.emplace_back(streams_.take_id(start)), start);
  std::vector<simulator::Marker> done;
  for (const Graph::Node& node : graph.nodes) {
    for (const std::size_t earlier : node.after) simulator_.wait(lanes[node.lane], done[earlier]);
    node.work({lanes[node.lane], node.call});
    done.push_back(simulator_.mark(lanes[node.lane]));
  }
  for (const simulator::StreamId lane : std::span(lanes).subspan(1)) {
    simulator_.wait(stream, simulator_.mark(lane));
    streams_.give_back(lane);
  }
}

}  // namespace tile_verify::runtime
