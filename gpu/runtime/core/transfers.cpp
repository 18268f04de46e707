// The waits are those of "API synchronization behavior" in the CUDA Runtime API's manual.
#include "runtime/transfers.hpp"

#include <algorithm>
#include <cstring>
#include <utility>

namespace tile_verify::runtime {
namespace {

constexpr std::uint64_t kPitchAlignment = 512;

enum class Side : std::uint8_t { Pageable, Pinned, Managed, Device };

// Plain host memory that the call says is the device's is a stray range of the device's.
Side side_of(const Memory& memory, Address address, bool said_to_be_device) {
  switch (memory.kind_at(address)) {
    case MemoryKind::Pageable:
      require(said_to_be_device || address != 0);
      return said_to_be_device ? Side::Device : Side::Pageable;
    case MemoryKind::Pinned:
    case MemoryKind::Registered: return Side::Pinned;
    case MemoryKind::Managed: return Side::Managed;
    default: return Side::Device;
  }
}

bool is_empty(Extent extent) { return extent.width == 0 || extent.height == 0 || extent.depth == 0; }

Address row_start(Rows rows, std::uint64_t y, std::uint64_t z) {
  return rows.start + y * rows.pitch + z * rows.slice_pitch;
}

// The bytes pass through the host, which must see unwritten ones as 0xFF and may overwrite them unseen.
void copy_to_host_mapping(Device& device, Address to, Side side, Address from, std::uint64_t size,
                          simulator::Call call) {
  const Memory::Block* block = device.memory.block_at(to);
  if (block == nullptr || size > block->range.address + block->range.size - to) {
    return device.memory.copy(to, from, size, call);  // It finds the fault.
  }
  Bytes bytes(size);
  device.memory.download(bytes, from, call);
  if (side == Side::Managed) return device.memory.upload(to, bytes, call);
  auto* host = pointer_to<std::uint8_t>(to);
  const Bytes before(host, host + size);
  device.memory.upload(to, bytes, call);
  std::ranges::copy(before, host);
  device.streams.deliver_later(call.stream, host, std::move(bytes));
}

void copy_rows(Device& device, const Copy& copy, Side to_side, Side from_side, simulator::Call call) {
  if (from_side != Side::Device || to_side == Side::Pageable) device.streams.deliver_now();
  const std::uint64_t size = copy.extent.width;
  for (std::uint64_t z = 0; z < copy.extent.depth; ++z) {
    for (std::uint64_t y = 0; y < copy.extent.height; ++y) {
      const Address to = row_start(copy.to, y, z);
      const Address from = row_start(copy.from, y, z);
      if (from_side == Side::Pageable && to_side == Side::Pageable) {
        std::memmove(pointer_to(to), pointer_to(from), size);
      } else if (from_side == Side::Pageable) {
        device.memory.upload(to, {pointer_to<const std::uint8_t>(from), size}, call);
      } else if (to_side == Side::Pageable) {
        device.memory.download({pointer_to<std::uint8_t>(to), size}, from, call);
      } else if (to_side == Side::Device) {
        device.memory.copy(to, from, size, call);
      } else {
        copy_to_host_mapping(device, to, to_side, from, size, call);
      }
    }
  }
}

bool host_waits_for_copy(Side to, Side from, Timing timing) {
  const auto is_host = [](Side side) { return side == Side::Pageable || side == Side::Pinned; };
  if (timing == Timing::Async) return to == Side::Pageable || (is_host(to) && is_host(from));
  return to != Side::Device || (from != Side::Device && from != Side::Pageable);
}

}  // namespace

void copy(Device& device, Copy copy, cudaStream_t stream, Timing timing) {
  Stream& on = device.streams[stream];
  const cudaMemcpyKind kind = copy.kind;
  require(static_cast<unsigned>(kind) <= cudaMemcpyDefault, cudaErrorInvalidMemcpyDirection);
  Extent& extent = copy.extent;
  if (is_empty(extent)) return;
  require(extent.height == 1 || extent.width <= std::min(copy.to.pitch, copy.from.pitch), cudaErrorInvalidPitchValue);
  if (copy.to.pitch == extent.width && copy.from.pitch == extent.width) extent.width *= std::exchange(extent.height, 1);
  const Side to =
      side_of(device.memory, copy.to.start, kind == cudaMemcpyHostToDevice || kind == cudaMemcpyDeviceToDevice);
  const Side from =
      side_of(device.memory, copy.from.start, kind == cudaMemcpyDeviceToHost || kind == cudaMemcpyDeviceToDevice);
  // A blocking upload returns once its bytes are staged, when all before it is done and it may not be.
  if (timing == Timing::Blocking && from == Side::Pageable) device.streams.synchronize(on);
  device.streams.submit(on, device.identify_call(),
                        [&device, copy, to, from](simulator::Call call) { copy_rows(device, copy, to, from, call); });
  if (host_waits_for_copy(to, from, timing) && (timing == Timing::Blocking || !on.is_capturing())) {
    device.streams.synchronize(on);
  }
}

void fill(Device& device, Rows rows, Extent extent, const Bytes& pattern, cudaStream_t stream, Timing timing) {
  Stream& on = device.streams[stream];
  if (is_empty(extent)) return;
  require(rows.start % pattern.size() == 0 && (extent.height == 1 || extent.width <= rows.pitch));
  const Side side = side_of(device.memory, rows.start, true);
  device.streams.submit(on, device.identify_call(), [&device, rows, extent, pattern, side](simulator::Call call) {
    if (side != Side::Device) device.streams.deliver_now();
    for (std::uint64_t z = 0; z < extent.depth; ++z) {
      for (std::uint64_t y = 0; y < extent.height; ++y)
        device.memory.fill({row_start(rows, y, z), extent.width}, pattern, call);
    }
  });
  if (timing == Timing::Blocking && side != Side::Device) device.streams.synchronize(on);
}

Address allocate(Device& device, MemoryKind kind, std::uint64_t size, unsigned flags) {
  device.graphs.refuse_unsafe_call();
  return device.memory.allocate(kind, size, flags, device.identify_call());
}

std::uint64_t pitch_for(std::uint64_t width) {
  require(width < kDeviceStart, cudaErrorMemoryAllocation);
  return ptx::aligned_up(width, kPitchAlignment);
}

Address allocate_rows(Device& device, Extent extent) {
  std::uint64_t size = pitch_for(extent.width);
  require(!__builtin_mul_overflow(size, extent.height, &size) && !__builtin_mul_overflow(size, extent.depth, &size),
          cudaErrorMemoryAllocation);
  return allocate(device, MemoryKind::Device, size);
}

void release(Device& device, Address start, std::initializer_list<MemoryKind> kinds) {
  if (start == 0) return;
  device.graphs.refuse_unsafe_call();
  device.streams.wait_for_all();
  device.memory.free(start, kinds, {.id = device.identify_call()});
}

Address allocate_async(Device& device, std::uint64_t size, cudaStream_t stream) {
  Stream& on = device.streams[stream];
  if (size == 0) return 0;
  const Address start = device.memory.take_addresses(size);
  device.streams.submit(on, device.identify_call(), [&device, start, size](simulator::Call call) {
    device.memory.add({MemoryKind::Device}, {.address = start, .size = size, .made_by = call.id});
  });
  return start;
}

void release_async(Device& device, Address start, cudaStream_t stream) {
  Stream& on = device.streams[stream];
  if (start == 0) return;
  device.streams.submit(on, device.identify_call(), [&device, start](simulator::Call call) {
    device.memory.free(start, {MemoryKind::Device}, call);
  });
}

const Memory::Block& pinned_block(const Device& device, const void* host) {
  require(side_of(device.memory, address_of(host), false) == Side::Pinned);
  return *device.memory.block_at(address_of(host));
}

// The callback may tell any host thread that its stream has come so far, so the host counts as having waited.
void call_back(Device& device, cudaStream_t stream, std::function<void()> program_code) {
  device.streams.submit(device.streams[stream], device.identify_call(),
                        [&device, code = std::move(program_code)](simulator::Call call) {
                          device.streams.wait_for(device.simulator.mark(call.stream));
                          device.run_unlocked(code);
                        });
}

}  // namespace tile_verify::runtime
