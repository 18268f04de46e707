#include "runtime/mappings.hpp"

#include <utility>

namespace tile_verify::runtime {
namespace {

constexpr std::uint64_t kHostPageBytes = 4096;

}  // namespace

struct Mappings::Physical {
  std::shared_ptr<std::uint8_t> bytes;
  std::uint64_t size = 0;
  bool was_reachable = false;  // The simulator tracks unwritten bits by address, so only for the first mapping.
};

Address Mappings::reserve(std::uint64_t size, std::uint64_t alignment) {
  require(size != 0 && size % kHostPageBytes == 0 && (alignment == 0 || std::has_single_bit(alignment)));
  const Address start = memory_.take_addresses(size, std::max(alignment, kGranuleBytes));
  reserved_[start] = size;
  return start;
}

void Mappings::release(simulator::Range reserved) {
  const auto found = reserved_.find(reserved.address);
  require(found != reserved_.end() && found->second == reserved.size && !overlaps_a_mapping(reserved));
  reserved_.erase(found);
}

void* Mappings::create(std::uint64_t size) {
  require(size != 0 && size % kGranuleBytes == 0);
  auto bytes = host_pages(size);
  memory_.charge(size);
  return physical.add({new Physical{std::move(bytes), size}, [&memory = memory_](const Physical* unused) {
                         memory.refund(unused->size);
                         delete unused;
                       }});
}

bool Mappings::overlaps_a_mapping(simulator::Range range) const {
  const auto after = mappings_.lower_bound(range.address + range.size);
  return after != mappings_.begin() && std::prev(after)->first + std::prev(after)->second.size > range.address;
}

void Mappings::map(simulator::Range range, void* handle) {
  require(physical.all().contains(handle));
  require(range.address % kGranuleBytes == 0 && range.size == physical[handle].size && !overlaps_a_mapping(range));
  // A mapping may lie across reservations only if they are neighbours, and ours never are.
  const auto after = reserved_.upper_bound(range.address);
  require(after != reserved_.begin());
  const auto [start, size] = *std::prev(after);
  require(range.size <= size && range.address - start <= size - range.size);
  mappings_[range.address] = {physical.at(handle), range.size};
}

std::vector<Address> Mappings::whole_mappings(simulator::Range range) const {
  std::vector<Address> starts;
  std::uint64_t covered = 0;
  while (covered < range.size) {
    const auto found = mappings_.find(range.address + covered);
    require(found != mappings_.end());
    starts.push_back(found->first);
    covered += found->second.size;
  }
  require(covered == range.size && covered != 0);
  return starts;
}

void Mappings::protect(simulator::Range range, Protection protection, simulator::Call call) {
  for (const Address start : whole_mappings(range)) {
    Mapping& mapping = mappings_[start];
    const Protection before = std::exchange(mapping.protection, protection);
    if (before == protection) continue;
    if (before != Protection::None) memory_.free(start, {MemoryKind::Mapped}, call);
    if (protection == Protection::None) continue;
    memory_.add({MemoryKind::Mapped}, {.address = start,
                                       .size = mapping.size,
                                       .backing = mapping.memory->bytes.get(),
                                       .written = std::exchange(mapping.memory->was_reachable, true),
                                       .read_only = protection == Protection::Read,
                                       .made_by = call.id});
  }
}

void Mappings::unmap(simulator::Range range, simulator::Call call) {
  protect(range, Protection::None, call);
  for (const Address start : whole_mappings(range)) mappings_.erase(start);
}

}  // namespace tile_verify::runtime
