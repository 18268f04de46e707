#include "runtime/streams.hpp"

#include <algorithm>
#include <cstring>

#include "runtime/card.hpp"

namespace tile_verify::runtime {
namespace {

using simulator::Marker;

void extend(Marker& marker, const Marker& more) {
  marker.done.resize(std::max(marker.done.size(), more.done.size()));
  for (std::size_t i = 0; i < more.done.size(); ++i) marker.done[i] = std::max(marker.done[i], more.done[i]);
}

bool covers(const Marker& whole, const Marker& part) {
  for (std::size_t i = 0; i < part.done.size(); ++i) {
    if (part.done[i] > (i < whole.done.size() ? whole.done[i] : 0)) return false;
  }
  return true;
}

bool is_blocking(const Stream& stream) { return (stream.flags & cudaStreamNonBlocking) == 0; }

void refuse_if_captured(const CapturePoint& point, cudaError_t status) {
  if (const auto capture = point.capture.lock()) {
    capture->invalidated = true;
    throw Failure{status};
  }
}

void require_plain_event(unsigned flags) {
  if (flags != 0) throw CannotRun("events that are external to a graph are not implemented");
}

}  // namespace

simulator::StreamId Streams::take_id(const Marker& after) {
  Marker over = waited_;
  extend(over, after);
  const auto spare = std::ranges::find_if(spare_ids_, [&](auto id) { return covers(over, simulator_.mark(id)); });
  if (spare == spare_ids_.end()) return simulator::StreamId{ids_++};
  const simulator::StreamId id = *spare;
  spare_ids_.erase(spare);
  return id;
}

cudaStream_t Streams::create(unsigned flags, int priority) {
  require(flags == cudaStreamDefault || flags == cudaStreamNonBlocking);
  return streams_.add(
      std::make_shared<Stream>(Stream{take_id(), flags, std::clamp(priority, kHighestStreamPriority, 0)}));
}

void Streams::destroy(cudaStream_t handle) {
  const Stream& stream = streams_[handle];
  if (is_blocking(stream)) extend(destroyed_blocking_, simulator_.mark(stream.id));
  give_back(stream.id);
  streams_.remove(handle);
}

Stream& Streams::operator[](cudaStream_t handle) {
  if (handle == nullptr || handle == cudaStreamLegacy) return legacy_;
  if (handle != cudaStreamPerThread) return streams_[handle];
  thread_local const auto own = create(cudaStreamDefault, 0);
  return streams_[own];
}

std::vector<Stream*> Streams::capturing() {
  std::vector<Stream*> found;
  for (const auto& [handle, stream] : streams_.all()) {
    if (stream->is_capturing()) found.push_back(stream.get());
  }
  return found;
}

// The legacy stream waits for every blocking stream, and they wait for it.
void Streams::order_with_legacy(Stream& stream) {
  if (&stream != &legacy_) {
    if (is_blocking(stream)) simulator_.wait(stream.id, simulator_.mark(legacy_.id));
    return;
  }
  simulator_.wait(legacy_.id, destroyed_blocking_);
  for (const auto& [handle, other] : streams_.all()) {
    if (!is_blocking(*other)) continue;
    refuse_if_captured(other->point, cudaErrorStreamCaptureImplicit);
    simulator_.wait(legacy_.id, simulator_.mark(other->id));
  }
}

void Streams::submit(Stream& stream, simulator::CallId call, Work work) {
  if (const auto capture = stream.point.capture.lock()) {
    require(!capture->invalidated, cudaErrorStreamCaptureInvalidated);
    capture->graph.nodes.push_back({call, std::move(work), stream.point.lane, stream.point.last_nodes});
    stream.point.last_nodes = {capture->graph.nodes.size() - 1};
    return;
  }
  order_with_legacy(stream);
  work({stream.id, call});
}

void Streams::wait_for(const Marker& marker) {
  simulator_.host_wait(marker);
  extend(waited_, marker);
  std::erase_if(deliveries_, [&](const Delivery& delivery) {
    if (!covers(waited_, delivery.marker)) return false;
    std::memcpy(delivery.to, delivery.bytes.data(), delivery.bytes.size());
    return true;
  });
}

void Streams::wait_for_all() {
  Marker all;
  for (std::uint32_t id = 0; id < ids_; ++id) extend(all, simulator_.mark(simulator::StreamId{id}));
  wait_for(all);
  simulator_.host_wait_for_all();
}

void Streams::synchronize(Stream& stream) {
  refuse_if_captured(stream.point, cudaErrorStreamCaptureUnsupported);
  order_with_legacy(stream);
  wait_for(simulator_.mark(stream.id));
}

void Streams::synchronize_device() {
  for (const Stream* stream : capturing()) refuse_if_captured(stream->point, cudaErrorStreamCaptureUnsupported);
  wait_for_all();
}

cudaEvent_t Streams::create_event(unsigned flags) {
  require((flags & ~(cudaEventBlockingSync | cudaEventDisableTiming | cudaEventInterprocess)) == 0);
  return events.add(std::make_shared<StreamEvent>(StreamEvent{flags}));
}

void Streams::record(StreamEvent& event, Stream& stream, unsigned flags) {
  require_plain_event(flags);
  if (stream.is_capturing()) {
    event = {.flags = event.flags, .captured = stream.point};
    return;
  }
  order_with_legacy(stream);
  event = {event.flags, simulator_.mark(stream.id), std::chrono::steady_clock::now()};
}

void Streams::wait(Stream& stream, const StreamEvent& event, unsigned flags) {
  require_plain_event(flags);
  if (!event.captured) {
    if (!event.marker) return;
    refuse_if_captured(stream.point, cudaErrorStreamCaptureIsolation);
    order_with_legacy(stream);
    return simulator_.wait(stream.id, *event.marker);
  }
  const auto capture = event.captured->capture.lock();
  require(capture != nullptr);
  if (stream.point.capture.lock() != capture) {
    refuse_if_captured(stream.point, cudaErrorStreamCaptureMerge);
    if (&stream == &legacy_) refuse_if_captured(*event.captured, cudaErrorStreamCaptureImplicit);
    stream.point = {capture, capture->graph.lanes++};
  }
  std::ranges::copy(event.captured->last_nodes, std::back_inserter(stream.point.last_nodes));
}

void Streams::synchronize(const StreamEvent& event) {
  if (event.captured) refuse_if_captured(*event.captured, cudaErrorCapturedEvent);
  if (event.marker) wait_for(*event.marker);
}

float Streams::milliseconds_between(const StreamEvent& start, const StreamEvent& end) {
  require(start.marker && end.marker && ((start.flags | end.flags) & cudaEventDisableTiming) == 0,
          cudaErrorInvalidResourceHandle);
  synchronize(start);  // An answer tells the host that both are over.
  synchronize(end);
  return std::chrono::duration<float, std::milli>(end.time - start.time).count();
}

void Streams::deliver_later(simulator::StreamId stream, void* to, Bytes bytes) {
  deliveries_.push_back({simulator_.mark(stream), to, std::move(bytes)});
}

void Streams::deliver_now() {
  for (const Delivery& delivery : deliveries_) std::memcpy(delivery.to, delivery.bytes.data(), delivery.bytes.size());
  deliveries_.clear();
}

}  // namespace tile_verify::runtime
