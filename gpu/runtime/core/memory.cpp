#include "runtime/memory.hpp"

#include <fmt/format.h>
#include <sys/mman.h>

#include <algorithm>

namespace tile_verify::runtime {
namespace {

// More than an index of 32 bits can cross in elements of 4 bytes, and no round number.
constexpr std::uint64_t kAllocationGap = 0x4'3D17'0000;

std::string allocation_name(const Memory::Block& block) {
  constexpr std::array kKinds{"",       "pinned allocation", "registered range", "managed allocation", "allocation",
                              "mapping"};
  return fmt::format("{} #{}", kKinds.at(static_cast<std::size_t>(block.kind)), block.number);
}

}  // namespace

std::shared_ptr<std::uint8_t> host_pages(std::uint64_t size) {
  void* pages = mmap(nullptr, size, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
  require(pages != MAP_FAILED, cudaErrorMemoryAllocation);
  return {static_cast<std::uint8_t*>(pages), [size](std::uint8_t* start) { munmap(start, size); }};
}

Address Memory::take_addresses(std::uint64_t size, std::uint64_t alignment) {
  require(size <= kDeviceStart / 4 && alignment <= kDeviceStart / 4, cudaErrorMemoryAllocation);
  const Address start = ptx::aligned_up(next_ + kAllocationGap, 2 * alignment) + alignment;
  if (start + size > simulator::kAllocationsEnd) throw CannotRun("the program has used up the simulated address space");
  next_ = start + size;
  return start;
}

void Memory::charge(std::uint64_t bytes) {
  require(bytes <= available(), cudaErrorMemoryAllocation);
  used_ += bytes;
}

void Memory::add(Block block, simulator::Allocation allocation) {
  require(!blocks_.contains(allocation.address));
  if (block.kind == MemoryKind::Device) charge(allocation.size);
  block.range = {allocation.address, allocation.size};
  block.number = ++allocations_;
  if (allocation.name.empty()) allocation.name = allocation_name(block);
  blocks_[allocation.address] = std::move(block);
  simulator_.allocate(allocation);
}

// The host's own writes cannot be seen, so what it can reach counts as written.
Address Memory::allocate(MemoryKind kind, std::uint64_t size, unsigned flags, simulator::CallId call) {
  if (size == 0) return 0;
  const bool is_reachable = kind != MemoryKind::Device;
  const auto backing = is_reachable || backs_device_memory ? host_pages(size) : nullptr;
  const Address start = is_reachable ? address_of(backing.get()) : take_addresses(size);
  add({kind, flags, backing},
      {.address = start, .size = size, .backing = backing.get(), .written = is_reachable, .made_by = call});
  return start;
}

void Memory::register_host(simulator::Range range, unsigned flags, simulator::CallId call) {
  require(range.address != 0 && range.size != 0 && range.address < kDeviceStart &&
          range.size < kDeviceStart - range.address);
  require(
      !block_at(range.address) && blocks_.lower_bound(range.address) == blocks_.lower_bound(range.address + range.size),
      cudaErrorHostMemoryAlreadyRegistered);
  add({MemoryKind::Registered, flags}, {.address = range.address,
                                        .size = range.size,
                                        .backing = pointer_to<std::uint8_t>(range.address),
                                        .written = true,
                                        .read_only = (flags & cudaHostRegisterReadOnly) != 0,
                                        .made_by = call});
}

void Memory::free(Address start, std::initializer_list<MemoryKind> kinds, simulator::Call call) {
  const auto found = blocks_.find(start);
  require(found != blocks_.end() && std::ranges::count(kinds, found->second.kind) != 0);
  simulator_.free(start, call);
  if (found->second.kind == MemoryKind::Device) refund(found->second.range.size);
  blocks_.erase(found);
}

void Memory::free_all(simulator::Call call) {
  for (const auto& [start, block] : std::map(blocks_)) {
    if (block.kind != MemoryKind::Mapped && block.kind != MemoryKind::Case) free(start, {block.kind}, call);
  }
}

const Memory::Block* Memory::block_at(Address address) const {
  const auto after = blocks_.upper_bound(address);
  if (after == blocks_.begin()) return nullptr;
  const Block& block = std::prev(after)->second;
  return address - block.range.address < block.range.size ? &block : nullptr;
}

MemoryKind Memory::kind_at(Address address) const {
  if (const Block* block = block_at(address)) return block->kind;
  return address >= kDeviceStart ? MemoryKind::Device : MemoryKind::Pageable;
}

std::uint64_t Memory::piece_at(Address address, std::uint64_t size) const {
  const Block* block = block_at(address);
  if (block == nullptr || block->kind != MemoryKind::Mapped) return size;
  const Address end = block->range.address + block->range.size;
  return blocks_.contains(end) ? std::min(size, end - address) : size;
}

void Memory::upload(Address to, std::span<const std::uint8_t> bytes, simulator::Call call) {
  for (std::uint64_t done = 0, piece = 0; done < bytes.size(); done += piece) {
    piece = piece_at(to + done, bytes.size() - done);
    require(simulator_.upload(to + done, bytes.subspan(done, piece), call));
  }
}

void Memory::download(std::span<std::uint8_t> into, Address from, simulator::Call call, simulator::Purpose purpose) {
  for (std::uint64_t done = 0, piece = 0; done < into.size(); done += piece) {
    piece = piece_at(from + done, into.size() - done);
    require(simulator_.download(into.subspan(done, piece), from + done, call, purpose));
  }
}

void Memory::copy(Address to, Address from, std::uint64_t size, simulator::Call call) {
  for (std::uint64_t done = 0, piece = 0; done < size; done += piece) {
    piece = piece_at(to + done, piece_at(from + done, size - done));
    require(simulator_.copy(to + done, from + done, piece, call));
  }
}

void Memory::fill(simulator::Range range, std::span<const std::uint8_t> pattern, simulator::Call call) {
  for (std::uint64_t done = 0, piece = 0; done < range.size; done += piece) {
    piece = piece_at(range.address + done, range.size - done);
    require(simulator_.fill({range.address + done, piece}, pattern, call));
  }
}

}  // namespace tile_verify::runtime
