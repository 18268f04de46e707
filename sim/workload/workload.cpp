#include "workload/workload.hpp"

#include <cstring>

namespace tile_verify::workload {

Bytes bytes_of(const Value& value, std::span<const std::uint64_t> addresses) {
  Bytes bytes = value.bytes;
  for (const Pointer& pointer : value.pointers) {
    const std::uint64_t address = addresses[static_cast<std::size_t>(pointer.buffer)] + pointer.offset;
    std::memcpy(&bytes[static_cast<std::size_t>(pointer.at)], &address, sizeof address);
  }
  return bytes;
}

Buffer contents_of(const Memory& memory, std::span<const std::uint64_t> addresses) {
  if (memory.pointers.empty()) return memory.contents;
  const Value whole{.bytes = memory.contents.read_all(), .pointers = memory.pointers};
  return {memory.contents.name, StoredBytes::owning(bytes_of(whole, addresses)), {}, memory.contents.use};
}

std::vector<bool> buffers_in_use(const Workload& workload) {
  std::vector<bool> used(workload.buffers.size());
  const auto mark = [&](std::span<const Pointer> pointers) {
    for (const Pointer& pointer : pointers) used[static_cast<std::size_t>(pointer.buffer)] = true;
  };
  for (std::size_t i = 0; i < used.size(); ++i) {
    if (workload.buffers[i].returned != Returned::Nothing) used[i] = true;
    mark(workload.buffers[i].pointers);
  }
  for (const Launch& launch : workload.launches) {
    for (const Value& argument : launch.arguments) mark(argument.pointers);
  }
  return used;
}

}  // namespace tile_verify::workload
