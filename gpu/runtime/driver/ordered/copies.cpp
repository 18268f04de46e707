// Copies and sets.
#include "call.hpp"

using namespace tile_verify::runtime;

namespace {

CUresult copy_line(Address to, Address from, size_t size, cudaMemcpyKind kind, CUstream stream, Timing timing,
                   const char* name = __builtin_FUNCTION()) {
  return call([&](Device& device) { copy(device, {{to}, {from}, {size}, kind}, or_default(stream), timing); }, name);
}

template <class Element>
CUresult fill_line(Address start, Element value, size_t count, CUstream stream, Timing timing,
                   const char* name = __builtin_FUNCTION()) {
  const auto bytes = std::bit_cast<std::array<std::uint8_t, sizeof value>>(value);
  const auto body = [&](Device& device) {
    require(count < kDeviceStart);
    fill(device, {start}, {count * sizeof value}, {bytes.begin(), bytes.end()}, or_default(stream), timing);
  };
  return call(body, name);
}

Copy plane(const CUDA_MEMCPY2D& given) {
  const auto start = [](CUmemorytype type, const void* host, CUdeviceptr on_device) -> Address {
    if (type == CU_MEMORYTYPE_ARRAY) throw CannotRun("CUDA arrays are not implemented");
    return type == CU_MEMORYTYPE_HOST ? address_of(host) : on_device;
  };
  const Address to = start(given.dstMemoryType, given.dstHost, given.dstDevice);
  const Address from = start(given.srcMemoryType, given.srcHost, given.srcDevice);
  return {{to + given.dstXInBytes + given.dstY * given.dstPitch, given.dstPitch},
          {from + given.srcXInBytes + given.srcY * given.srcPitch, given.srcPitch},
          {given.WidthInBytes, given.Height}};
}

}  // namespace

CUresult cuMemcpy(CUdeviceptr to, CUdeviceptr from, size_t size) {
  return copy_line(to, from, size, cudaMemcpyDefault, nullptr, Timing::Blocking);
}

CUresult cuMemcpyAsync(CUdeviceptr to, CUdeviceptr from, size_t size, CUstream stream) {
  return copy_line(to, from, size, cudaMemcpyDefault, stream, Timing::Async);
}

CUresult cuMemcpyHtoD(CUdeviceptr to, const void* from, size_t size) {
  return copy_line(to, address_of(from), size, cudaMemcpyHostToDevice, nullptr, Timing::Blocking);
}

CUresult cuMemcpyHtoDAsync(CUdeviceptr to, const void* from, size_t size, CUstream stream) {
  return copy_line(to, address_of(from), size, cudaMemcpyHostToDevice, stream, Timing::Async);
}

CUresult cuMemcpyDtoH(void* to, CUdeviceptr from, size_t size) {
  return copy_line(address_of(to), from, size, cudaMemcpyDeviceToHost, nullptr, Timing::Blocking);
}

CUresult cuMemcpyDtoHAsync(void* to, CUdeviceptr from, size_t size, CUstream stream) {
  return copy_line(address_of(to), from, size, cudaMemcpyDeviceToHost, stream, Timing::Async);
}

CUresult cuMemcpyDtoD(CUdeviceptr to, CUdeviceptr from, size_t size) {
  return copy_line(to, from, size, cudaMemcpyDeviceToDevice, nullptr, Timing::Blocking);
}

CUresult cuMemcpyDtoDAsync(CUdeviceptr to, CUdeviceptr from, size_t size, CUstream stream) {
  return copy_line(to, from, size, cudaMemcpyDeviceToDevice, stream, Timing::Async);
}

CUresult cuMemcpy2D(const CUDA_MEMCPY2D* given) {
  return call([&](Device& device) { copy(device, plane(at(given)), or_default(), Timing::Blocking); });
}

CUresult cuMemcpy2DAsync(const CUDA_MEMCPY2D* given, CUstream stream) {
  return call([&](Device& device) { copy(device, plane(at(given)), or_default(stream), Timing::Async); });
}

CUresult cuMemsetD8(CUdeviceptr start, unsigned char value, size_t count) {
  return fill_line(start, value, count, nullptr, Timing::Blocking);
}
CUresult cuMemsetD16(CUdeviceptr start, unsigned short value, size_t count) {
  return fill_line(start, value, count, nullptr, Timing::Blocking);
}
CUresult cuMemsetD32(CUdeviceptr start, unsigned value, size_t count) {
  return fill_line(start, value, count, nullptr, Timing::Blocking);
}

CUresult cuMemsetD8Async(CUdeviceptr start, unsigned char value, size_t count, CUstream stream) {
  return fill_line(start, value, count, stream, Timing::Async);
}

CUresult cuMemsetD16Async(CUdeviceptr start, unsigned short value, size_t count, CUstream stream) {
  return fill_line(start, value, count, stream, Timing::Async);
}

CUresult cuMemsetD32Async(CUdeviceptr start, unsigned value, size_t count, CUstream stream) {
  return fill_line(start, value, count, stream, Timing::Async);
}

CUresult cuMemAllocAsync(CUdeviceptr* start, size_t size, CUstream stream) {
  return call([&](Device& device) { at(start) = allocate_async(device, size, or_default(stream)); });
}

CUresult cuMemFreeAsync(CUdeviceptr start, CUstream stream) {
  return call([&](Device& device) { release_async(device, start, or_default(stream)); });
}
