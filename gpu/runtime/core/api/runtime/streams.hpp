// Streams and events. Work runs at once, unless its stream is being captured; a stream decides only what races.
#pragma once

#include <chrono>
#include <functional>
#include <thread>

#include "runtime/status.hpp"
#include "simulator/simulator.hpp"

namespace tile_verify::runtime {

using Work = std::function<void(simulator::Call)>;

struct Graph {
  struct Node {
    simulator::CallId call{};
    Work work;
    std::size_t lane = 0;            // One for each stream of the capture. The first is its origin.
    std::vector<std::size_t> after;  // Earlier nodes.
  };
  std::vector<Node> nodes;
  std::size_t lanes = 1;
};

struct Capture {
  Graph graph;
  cudaStreamCaptureMode mode = cudaStreamCaptureModeGlobal;
  std::thread::id thread = std::this_thread::get_id();
  std::uint64_t id = 0;
  bool invalidated = false;
};

// Where a stream is in a capture, or was when it recorded an event.
struct CapturePoint {
  std::weak_ptr<Capture> capture;
  std::size_t lane = 0;
  std::vector<std::size_t> last_nodes;
};

struct Stream {
  simulator::StreamId id{};
  unsigned flags = cudaStreamDefault;
  int priority = 0;
  CapturePoint point;
  std::shared_ptr<Capture> began;  // Where it is a capture's origin.

  bool is_capturing() const { return !point.capture.expired(); }
};

struct StreamEvent {
  unsigned flags = cudaEventDefault;
  std::optional<simulator::Marker> marker;
  std::chrono::steady_clock::time_point time;
  std::optional<CapturePoint> captured;
};

class Streams {
 public:
  explicit Streams(simulator::Simulator& simulator) : simulator_(simulator) {}

  cudaStream_t create(unsigned flags, int priority);
  void destroy(cudaStream_t handle);
  Stream& operator[](cudaStream_t handle);  // Also null, cudaStreamLegacy and cudaStreamPerThread.
  std::vector<Stream*> capturing();

  void submit(Stream& stream, simulator::CallId call, Work work);
  void synchronize(Stream& stream);
  void synchronize_device();
  void wait_for_all();  // As some calls do of their own accord, even during a capture.
  void wait_for(const simulator::Marker& marker);

  Handles<cudaEvent_t, StreamEvent> events;
  cudaEvent_t create_event(unsigned flags);
  void record(StreamEvent& event, Stream& stream, unsigned flags);
  void wait(Stream& stream, const StreamEvent& event, unsigned flags);
  void synchronize(const StreamEvent& event);
  float milliseconds_between(const StreamEvent& start, const StreamEvent& end);

  // An id whose earlier work is over, by the host's waits or by `after`, so that it orders nothing by accident.
  simulator::StreamId take_id(const simulator::Marker& after = {});
  void give_back(simulator::StreamId id) { spare_ids_.push_back(id); }

  // The host gets these bytes only once it has waited for the stream, so that a missing wait shows in its results.
  void deliver_later(simulator::StreamId stream, void* to, Bytes bytes);
  void deliver_now();  // Before work that may look at host memory.

 private:
  struct Delivery {
    simulator::Marker marker;
    void* to;
    Bytes bytes;
  };

  void order_with_legacy(Stream& stream);

  simulator::Simulator& simulator_;
  Stream legacy_;
  Handles<cudaStream_t, Stream> streams_;
  std::uint32_t ids_ = 1;
  std::vector<simulator::StreamId> spare_ids_;
  simulator::Marker waited_;
  simulator::Marker destroyed_blocking_;  // Their work, which the legacy stream still waits for.
  std::vector<Delivery> deliveries_;
};

}  // namespace tile_verify::runtime
