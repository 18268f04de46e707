// Copies and sets.
#include "call.hpp"

using namespace tile_verify::runtime;

namespace {

Copy line(void* to, const void* from, size_t size, cudaMemcpyKind kind) {
  return {{address_of(to)}, {address_of(from)}, {size}, kind};
}

Copy plane(void* to, size_t to_pitch, const void* from, size_t from_pitch, Extent extent, cudaMemcpyKind kind) {
  return {{address_of(to), to_pitch}, {address_of(from), from_pitch}, extent, kind};
}

Extent extent_of(cudaExtent extent) { return {extent.width, extent.height, extent.depth}; }

Rows rows_of(cudaPitchedPtr rows, cudaPos position = {}) {
  const size_t slice = rows.pitch * rows.ysize;
  return {address_of(rows.ptr) + position.x + position.y * rows.pitch + position.z * slice, rows.pitch, slice};
}

Copy box(const auto& given, cudaMemcpyKind kind) {
  if (given.srcArray != nullptr || given.dstArray != nullptr) throw CannotRun("CUDA arrays are not implemented");
  return {rows_of(given.dstPtr, given.dstPos), rows_of(given.srcPtr, given.srcPos), extent_of(given.extent), kind};
}

Copy peer_box(const cudaMemcpy3DPeerParms& given) {
  require_device(given.srcDevice | given.dstDevice);
  return box(given, cudaMemcpyDeviceToDevice);
}

void* in_symbol(Device& device, const void* symbol, size_t offset) {
  const auto [start, size] = device.modules.variable(symbol);
  require(offset <= size);
  return pointer_to(start + offset);
}

tile_verify::Bytes low_byte(int value) { return {static_cast<std::uint8_t>(value)}; }

}  // namespace

cudaError_t cudaMemcpy(void* to, const void* from, size_t size, cudaMemcpyKind kind) {
  return call([&](Device& device) { copy(device, line(to, from, size, kind), or_default(), Timing::Blocking); });
}

cudaError_t cudaMemcpyAsync(void* to, const void* from, size_t size, cudaMemcpyKind kind, cudaStream_t stream) {
  return call([&](Device& device) { copy(device, line(to, from, size, kind), or_default(stream), Timing::Async); });
}

cudaError_t cudaMemcpy2D(void* to, size_t to_pitch, const void* from, size_t from_pitch, size_t width, size_t height,
                         cudaMemcpyKind kind) {
  return call([&](Device& device) {
    copy(device, plane(to, to_pitch, from, from_pitch, {width, height}, kind), or_default(), Timing::Blocking);
  });
}

cudaError_t cudaMemcpy2DAsync(void* to, size_t to_pitch, const void* from, size_t from_pitch, size_t width,
                              size_t height, cudaMemcpyKind kind, cudaStream_t stream) {
  return call([&](Device& device) {
    copy(device, plane(to, to_pitch, from, from_pitch, {width, height}, kind), or_default(stream), Timing::Async);
  });
}

cudaError_t cudaMemcpy3D(const cudaMemcpy3DParms* given) {
  return call([&](Device& device) { copy(device, box(at(given), at(given).kind), or_default(), Timing::Blocking); });
}

cudaError_t cudaMemcpy3DAsync(const cudaMemcpy3DParms* given, cudaStream_t stream) {
  return call([&](Device& device) { copy(device, box(at(given), at(given).kind), or_default(stream), Timing::Async); });
}

cudaError_t cudaMemcpy3DPeerAsync(const cudaMemcpy3DPeerParms* given, cudaStream_t stream) {
  return call([&](Device& device) { copy(device, peer_box(at(given)), or_default(stream), Timing::Async); });
}

cudaError_t cudaMemcpyToSymbol(const void* symbol, const void* from, size_t size, size_t offset, cudaMemcpyKind kind) {
  return call([&](Device& device) {
    copy(device, line(in_symbol(device, symbol, offset), from, size, kind), or_default(), Timing::Blocking);
  });
}

cudaError_t cudaMemcpyToSymbolAsync(const void* symbol, const void* from, size_t size, size_t offset,
                                    cudaMemcpyKind kind, cudaStream_t stream) {
  return call([&](Device& device) {
    copy(device, line(in_symbol(device, symbol, offset), from, size, kind), or_default(stream), Timing::Async);
  });
}

cudaError_t cudaMemcpyFromSymbol(void* to, const void* symbol, size_t size, size_t offset, cudaMemcpyKind kind) {
  return call([&](Device& device) {
    copy(device, line(to, in_symbol(device, symbol, offset), size, kind), or_default(), Timing::Blocking);
  });
}

cudaError_t cudaMemcpyFromSymbolAsync(void* to, const void* symbol, size_t size, size_t offset, cudaMemcpyKind kind,
                                      cudaStream_t stream) {
  return call([&](Device& device) {
    copy(device, line(to, in_symbol(device, symbol, offset), size, kind), or_default(stream), Timing::Async);
  });
}

cudaError_t cudaMemset(void* start, int value, size_t size) {
  return call([&](Device& device) {
    fill(device, {address_of(start)}, {size}, low_byte(value), or_default(), Timing::Blocking);
  });
}

cudaError_t cudaMemsetAsync(void* start, int value, size_t size, cudaStream_t stream) {
  return call([&](Device& device) {
    fill(device, {address_of(start)}, {size}, low_byte(value), or_default(stream), Timing::Async);
  });
}

cudaError_t cudaMemset2D(void* start, size_t pitch, int value, size_t width, size_t height) {
  return call([&](Device& device) {
    fill(device, {address_of(start), pitch}, {width, height}, low_byte(value), or_default(), Timing::Blocking);
  });
}

cudaError_t cudaMemset2DAsync(void* start, size_t pitch, int value, size_t width, size_t height, cudaStream_t stream) {
  return call([&](Device& device) {
    fill(device, {address_of(start), pitch}, {width, height}, low_byte(value), or_default(stream), Timing::Async);
  });
}

cudaError_t cudaMemset3D(cudaPitchedPtr rows, int value, cudaExtent extent) {
  return call([&](Device& device) {
    fill(device, rows_of(rows), extent_of(extent), low_byte(value), or_default(), Timing::Blocking);
  });
}

cudaError_t cudaMemset3DAsync(cudaPitchedPtr rows, int value, cudaExtent extent, cudaStream_t stream) {
  return call([&](Device& device) {
    fill(device, rows_of(rows), extent_of(extent), low_byte(value), or_default(stream), Timing::Async);
  });
}

cudaError_t cudaMallocAsync(void** start, size_t size, cudaStream_t stream) {
  return call([&](Device& device) { at(start) = pointer_to(allocate_async(device, size, or_default(stream))); });
}

cudaError_t cudaFreeAsync(void* start, cudaStream_t stream) {
  return call([&](Device& device) { release_async(device, address_of(start), or_default(stream)); });
}
