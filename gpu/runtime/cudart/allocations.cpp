// Allocating and freeing, and what a pointer is.
#include "call.hpp"

using namespace tile_verify::runtime;

namespace {

cudaMemoryType type_of(MemoryKind kind) {
  switch (kind) {
    case MemoryKind::Pageable: return cudaMemoryTypeUnregistered;
    case MemoryKind::Pinned:
    case MemoryKind::Registered: return cudaMemoryTypeHost;
    case MemoryKind::Managed: return cudaMemoryTypeManaged;
    default: return cudaMemoryTypeDevice;
  }
}

cudaMemPool_t default_pool() {
  static const auto handle = static_cast<cudaMemPool_t>(new_handle());
  return handle;
}

}  // namespace

cudaError_t cudaMalloc(void** start, size_t size) {
  return call([&](Device& device) { at(start) = pointer_to(allocate(device, MemoryKind::Device, size)); });
}

cudaError_t cudaMallocManaged(void** start, size_t size, unsigned flags) {
  return call([&](Device& device) {
    require(flags == cudaMemAttachGlobal || flags == cudaMemAttachHost);
    at(start) = pointer_to(allocate(device, MemoryKind::Managed, size));
  });
}

cudaError_t cudaMallocPitch(void** start, size_t* pitch, size_t width, size_t height) {
  return call([&](Device& device) {
    at(pitch) = pitch_for(width);
    at(start) = pointer_to(allocate_rows(device, {width, height}));
  });
}

cudaError_t cudaMalloc3D(cudaPitchedPtr* rows, cudaExtent extent) {
  return call([&](Device& device) {
    at(rows) = {pointer_to(allocate_rows(device, {extent.width, extent.height, extent.depth})), pitch_for(extent.width),
                extent.width, extent.height};
  });
}

cudaError_t cudaFree(void* start) {
  return call([&](Device& device) { release(device, address_of(start), {MemoryKind::Device, MemoryKind::Managed}); });
}

cudaError_t cudaMallocHost(void** start, size_t size) {
  return call([&](Device& device) { at(start) = pointer_to(allocate(device, MemoryKind::Pinned, size)); });
}

cudaError_t cudaHostAlloc(void** start, size_t size, unsigned flags) {
  return call([&](Device& device) { at(start) = pointer_to(allocate(device, MemoryKind::Pinned, size, flags)); });
}

cudaError_t cudaFreeHost(void* start) {
  return call([&](Device& device) { release(device, address_of(start), {MemoryKind::Pinned}); });
}

cudaError_t cudaHostRegister(void* start, size_t size, unsigned flags) {
  return call(
      [&](Device& device) { device.memory.register_host({address_of(start), size}, flags, device.identify_call()); });
}

cudaError_t cudaHostUnregister(void* start) {
  return call([&](Device& device) {
    require(device.memory.kind_at(address_of(start)) == MemoryKind::Registered, cudaErrorHostMemoryNotRegistered);
    release(device, address_of(start), {MemoryKind::Registered});
  });
}

cudaError_t cudaHostGetDevicePointer(void** on_device, void* host, unsigned flags) {
  return call([&](Device& device) {
    require(flags == 0);
    pinned_block(device, host);
    at(on_device) = host;
  });
}

cudaError_t cudaHostGetFlags(unsigned* flags, void* host) {
  return call([&](Device& device) { at(flags) = pinned_block(device, host).flags; });
}

cudaError_t cudaMemGetInfo(size_t* available, size_t* total) {
  return call([&](Device& device) {
    if (available != nullptr) *available = device.memory.available();
    if (total != nullptr) *total = device.memory.capacity();
  });
}

// Field by field, since the struct is longer in CUDA 13.
cudaError_t cudaPointerGetAttributes(cudaPointerAttributes* attributes, const void* pointer) {
  return call([&](Device& device) {
    const Address address = address_of(pointer);
    const Memory::Block* block = device.memory.block_at(address);
    const bool is_variable = address >= tile_verify::simulator::kAllocationsEnd;
    const cudaMemoryType type = type_of(block ? block->kind : is_variable ? MemoryKind::Device : MemoryKind::Pageable);
    at(attributes).type = type;
    attributes->device = type == cudaMemoryTypeUnregistered ? cudaInvalidDeviceId : 0;
    attributes->devicePointer = type == cudaMemoryTypeUnregistered ? nullptr : pointer_to(address);
    attributes->hostPointer = type == cudaMemoryTypeDevice ? nullptr : pointer_to(address);
  });
}

cudaError_t cudaGetSymbolAddress(void** start, const void* symbol) {
  return call([&](Device& device) { at(start) = pointer_to(device.modules.variable(symbol).address); });
}

cudaError_t cudaGetSymbolSize(size_t* size, const void* symbol) {
  return call([&](Device& device) { at(size) = device.modules.variable(symbol).size; });
}

// It has no twin.
cudaError_t cudaMemcpyPeerAsync(void* to, int to_device, const void* from, int from_device, size_t size,
                                cudaStream_t stream) {
  return call([&](Device& device) {
    require_device(to_device | from_device);
    copy(device, {{address_of(to)}, {address_of(from)}, {size}, cudaMemcpyDeviceToDevice}, stream, Timing::Async);
  });
}

cudaError_t cudaDeviceGetDefaultMemPool(cudaMemPool_t* pool, int ordinal) {
  return call([&](Device&) {
    require_device(ordinal);
    at(pool) = default_pool();
  });
}

// The pool keeps nothing back, so how it would reuse memory decides nothing.
cudaError_t cudaMemPoolSetAttribute(cudaMemPool_t pool, cudaMemPoolAttr which, void* value) {
  return call([&](Device&) {
    require(pool == default_pool() && value != nullptr);
    if (which > cudaMemPoolAttrReleaseThreshold) throw CannotRun("a memory pool's statistics are not implemented");
  });
}

cudaError_t cudaMemPoolTrimTo(cudaMemPool_t pool, size_t /*bytes_to_keep*/) {
  return call([&](Device&) { require(pool == default_pool()); });
}
