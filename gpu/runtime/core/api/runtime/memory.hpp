// Every kind of allocation. Device addresses are none of the host's, so the host crashes on one as it would with a GPU.
#pragma once

#include <bit>

#include "runtime/status.hpp"
#include "simulator/simulator.hpp"

namespace tile_verify::runtime {

using simulator::Address;

inline constexpr Address kDeviceStart = Address{1} << 48;
inline constexpr std::uint64_t kAllocationAlignment = 256;

inline Address address_of(const void* pointer) { return std::bit_cast<Address>(pointer); }

template <class T = void>
T* pointer_to(Address address) {
  return std::bit_cast<T*>(address);
}

enum class MemoryKind : std::uint8_t {
  Pageable,  // The host's own, which kernels cannot reach.
  Pinned,
  Registered,
  Managed,
  Device,
  Mapped,  // By cuMemMap.
  Case,    // A buffer of a test case, which may be far larger than the card.
};

// Zeros that cost nothing until they are touched.
std::shared_ptr<std::uint8_t> host_pages(std::uint64_t size);

class Memory {
 public:
  struct Block {
    MemoryKind kind = MemoryKind::Device;
    unsigned flags = 0;
    std::shared_ptr<std::uint8_t> backing;
    simulator::Range range;
    std::uint64_t number = 0;  // From 1, in the order of allocation.
  };

  Memory(simulator::Simulator& simulator, std::uint64_t capacity) : simulator_(simulator), capacity_(capacity) {}

  // Never the same twice, far from all others, and aligned as asked and no more.
  Address take_addresses(std::uint64_t size, std::uint64_t alignment = kAllocationAlignment);
  // Without a name, it is called by its kind and number.
  void add(Block block, simulator::Allocation allocation);
  Address allocate(MemoryKind kind, std::uint64_t size, unsigned flags, simulator::CallId call);  // 0 for no bytes.
  void register_host(simulator::Range range, unsigned flags, simulator::CallId call);
  void free(Address start, std::initializer_list<MemoryKind> kinds, simulator::Call call);
  void free_all(simulator::Call call);

  const Block* block_at(Address address) const;
  MemoryKind kind_at(Address address) const;

  void charge(std::uint64_t bytes);  // Against the card's capacity.
  void refund(std::uint64_t bytes) { used_ -= bytes; }
  std::uint64_t capacity() const { return capacity_; }
  std::uint64_t available() const { return capacity_ - used_; }

  // As the simulator's, but across neighbouring mappings. They throw Failure where it finds a stray range.
  void upload(Address to, std::span<const std::uint8_t> bytes, simulator::Call call);
  void download(std::span<std::uint8_t> into, Address from, simulator::Call call, simulator::Purpose purpose = {});
  void copy(Address to, Address from, std::uint64_t size, simulator::Call call);
  void fill(simulator::Range range, std::span<const std::uint8_t> pattern, simulator::Call call);

  bool backs_device_memory = false;  // With host pages, for a caller that works on them: see Simulator::visit.

 private:
  std::uint64_t piece_at(Address address, std::uint64_t size) const;

  simulator::Simulator& simulator_;
  std::uint64_t capacity_;
  std::uint64_t used_ = 0;
  std::uint64_t allocations_ = 0;
  Address next_ = kDeviceStart;
  std::map<Address, Block> blocks_;
};

}  // namespace tile_verify::runtime
