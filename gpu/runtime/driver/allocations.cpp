// Allocating and freeing, what a pointer is, and virtual memory.
#include "call.hpp"

using namespace tile_verify::runtime;

namespace {

void require_on_device(const CUmemLocation& location) {
  if (location.type > CU_MEM_LOCATION_TYPE_DEVICE) throw CannotRun("virtual memory on the host is not implemented");
  require(location.type == CU_MEM_LOCATION_TYPE_DEVICE);
  require_device(location.id);
}

void require_device_memory(const CUmemAllocationProp& memory) {
  require_on_device(memory.location);
  require(memory.type == CU_MEM_ALLOCATION_TYPE_PINNED && memory.win32HandleMetaData == nullptr);
}

Protection protection_of(CUmemAccess_flags flags) {
  if (flags == CU_MEM_ACCESS_FLAGS_PROT_READWRITE) return Protection::ReadWrite;
  require(flags == CU_MEM_ACCESS_FLAGS_PROT_NONE || flags == CU_MEM_ACCESS_FLAGS_PROT_READ);
  return flags == CU_MEM_ACCESS_FLAGS_PROT_READ ? Protection::Read : Protection::None;
}

void describe_pointer(const Memory::Block& block, Address address, CUpointer_attribute which, void* into) {
  const bool is_pinned = block.kind == MemoryKind::Pinned || block.kind == MemoryKind::Registered;
  const auto give = [&]<class T>(T value) { at(static_cast<T*>(into)) = value; };
  switch (which) {
    case CU_POINTER_ATTRIBUTE_CONTEXT: return give(primary_context());
    case CU_POINTER_ATTRIBUTE_MEMORY_TYPE: return give(is_pinned ? CU_MEMORYTYPE_HOST : CU_MEMORYTYPE_DEVICE);
    case CU_POINTER_ATTRIBUTE_HOST_POINTER: require(address < kDeviceStart); return give(address);
    case CU_POINTER_ATTRIBUTE_DEVICE_POINTER: return give(address);
    case CU_POINTER_ATTRIBUTE_BUFFER_ID: return give(block.number);
    case CU_POINTER_ATTRIBUTE_IS_MANAGED: return give(block.kind == MemoryKind::Managed ? 1U : 0U);
    case CU_POINTER_ATTRIBUTE_DEVICE_ORDINAL: return give(0);
    case CU_POINTER_ATTRIBUTE_RANGE_START_ADDR: return give(block.range.address);
    case CU_POINTER_ATTRIBUTE_RANGE_SIZE: return give(block.range.size);
    default: throw CannotRun("the pointer attribute " + std::to_string(which) + " is not implemented");
  }
}

}  // namespace

CUresult cuMemAlloc(CUdeviceptr* start, size_t size) {
  return call([&](Device& device) {
    require(size != 0);
    at(start) = allocate(device, MemoryKind::Device, size);
  });
}

CUresult cuMemAllocManaged(CUdeviceptr* start, size_t size, unsigned flags) {
  return call([&](Device& device) {
    require(size != 0 && (flags == CU_MEM_ATTACH_GLOBAL || flags == CU_MEM_ATTACH_HOST));
    at(start) = allocate(device, MemoryKind::Managed, size);
  });
}

CUresult cuMemAllocPitch(CUdeviceptr* start, size_t* pitch, size_t width, size_t height, unsigned element_bytes) {
  return call([&](Device& device) {
    require(element_bytes == 4 || element_bytes == 8 || element_bytes == 16);
    at(pitch) = pitch_for(width);
    at(start) = allocate_rows(device, {width, height});
  });
}

CUresult cuMemFree(CUdeviceptr start) {
  return call([&](Device& device) { release(device, start, {MemoryKind::Device, MemoryKind::Managed}); });
}

CUresult cuMemHostAlloc(void** start, size_t size, unsigned flags) {
  return call([&](Device& device) { at(start) = pointer_to(allocate(device, MemoryKind::Pinned, size, flags)); });
}

CUresult cuMemAllocHost(void** start, size_t size) { return cuMemHostAlloc(start, size, 0); }

CUresult cuMemFreeHost(void* start) {
  return call([&](Device& device) { release(device, address_of(start), {MemoryKind::Pinned}); });
}

CUresult cuMemHostRegister(void* start, size_t size, unsigned flags) {
  return call(
      [&](Device& device) { device.memory.register_host({address_of(start), size}, flags, device.identify_call()); });
}

CUresult cuMemHostUnregister(void* start) {
  return call([&](Device& device) { release(device, address_of(start), {MemoryKind::Registered}); });
}

CUresult cuMemHostGetDevicePointer(CUdeviceptr* on_device, void* host, unsigned flags) {
  return call([&](Device& device) {
    require(flags == 0);
    pinned_block(device, host);
    at(on_device) = address_of(host);
  });
}

CUresult cuMemGetInfo(size_t* available, size_t* total) {
  return call([&](Device& device) {
    at(available) = device.memory.available();
    at(total) = device.memory.capacity();
  });
}

CUresult cuMemGetAddressRange(CUdeviceptr* start, size_t* size, CUdeviceptr address) {
  return call([&](Device& device) {
    const Memory::Block* block = device.memory.block_at(address);
    require(block != nullptr, cudaErrorSymbolNotFound);
    if (start != nullptr) *start = block->range.address;
    if (size != nullptr) *size = block->range.size;
  });
}

CUresult cuPointerGetAttribute(void* into, CUpointer_attribute which, CUdeviceptr address) {
  return call(Needs::Init,
              [&](Device& device) { describe_pointer(at(device.memory.block_at(address)), address, which, into); });
}

CUresult cuMemGetAllocationGranularity(size_t* bytes, const CUmemAllocationProp* memory,
                                       CUmemAllocationGranularity_flags /*least_or_best*/) {
  return call(Needs::Init, [&](Device&) {
    require_device_memory(at(memory));
    at(bytes) = kGranuleBytes;
  });
}

// The address that the caller would like is only a hint.
CUresult cuMemAddressReserve(CUdeviceptr* start, size_t size, size_t alignment, CUdeviceptr /*hint*/,
                             unsigned long long flags) {
  return call(Needs::Init, [&](Device& device) {
    require(flags == 0);
    at(start) = device.mappings.reserve(size, alignment);
  });
}

CUresult cuMemAddressFree(CUdeviceptr start, size_t size) {
  return call(Needs::Init, [&](Device& device) { device.mappings.release({start, size}); });
}

CUresult cuMemCreate(CUmemGenericAllocationHandle* handle, size_t size, const CUmemAllocationProp* memory,
                     unsigned long long flags) {
  return call(Needs::Init, [&](Device& device) {
    require_device_memory(at(memory));
    require(flags == 0);
    at(handle) = address_of(device.mappings.create(size));
  });
}

CUresult cuMemRelease(CUmemGenericAllocationHandle handle) {
  return call(Needs::Init, [&](Device& device) { device.mappings.physical.remove(pointer_to(handle)); });
}

CUresult cuMemMap(CUdeviceptr start, size_t size, size_t offset, CUmemGenericAllocationHandle handle,
                  unsigned long long flags) {
  return call(Needs::Init, [&](Device& device) {
    require(offset == 0 && flags == 0);
    device.mappings.map({start, size}, pointer_to(handle));
  });
}

CUresult cuMemSetAccess(CUdeviceptr start, size_t size, const CUmemAccessDesc* access, size_t count) {
  return call(Needs::Init, [&](Device& device) {
    require(count == 1);
    require_on_device(at(access).location);
    if (device.memory.block_at(start) != nullptr) device.streams.wait_for_all();
    device.mappings.protect({start, size}, protection_of(access->flags), {.id = device.identify_call()});
  });
}

// The manual promises no wait, so work that the host has not waited for races with it.
CUresult cuMemUnmap(CUdeviceptr start, size_t size) {
  return call(Needs::Init, [&](Device& device) {
    const auto alone = device.streams.take_id();
    device.mappings.unmap({start, size}, {alone, device.identify_call()});
    device.streams.wait_for(device.simulator.mark(alone));
    device.streams.give_back(alone);
  });
}
