// Virtual memory: reserved addresses, physical memory, and mappings of the one to the other.
#pragma once

#include "runtime/memory.hpp"

namespace tile_verify::runtime {

inline constexpr std::uint64_t kGranuleBytes = 2 << 20;

enum class Protection : std::uint8_t { None, Read, ReadWrite };

class Mappings {
 public:
  struct Physical;

  explicit Mappings(Memory& memory) : memory_(memory) {}

  Address reserve(std::uint64_t size, std::uint64_t alignment);
  void release(simulator::Range reserved);

  Handles<void*, Physical> physical;  // It lives on while it is mapped.
  void* create(std::uint64_t size);

  void map(simulator::Range range, void* handle);
  // Each takes a run of whole mappings. Nothing may be using them.
  void protect(simulator::Range range, Protection protection, simulator::Call call);
  void unmap(simulator::Range range, simulator::Call call);

 private:
  struct Mapping {
    std::shared_ptr<Physical> memory;
    std::uint64_t size = 0;
    Protection protection = Protection::None;
  };

  std::vector<Address> whole_mappings(simulator::Range range) const;
  bool overlaps_a_mapping(simulator::Range range) const;

  Memory& memory_;
  std::map<Address, std::uint64_t> reserved_;  // Sizes.
  std::map<Address, Mapping> mappings_;
};

}  // namespace tile_verify::runtime
