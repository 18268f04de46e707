#include "worker/workspace.hpp"

#include <algorithm>
#include <bit>
#include <utility>

namespace tile_verify::cuda {
namespace {

// The old block goes first, since both may not fit.
template <class Free, class Allocate>
void grow(std::uint64_t& held, std::uint64_t wanted, Free free, Allocate allocate) {
  if (wanted <= held) return;
  if (held != 0) free(std::exchange(held, 0));
  allocate(wanted);
  held = wanted;
}

}  // namespace

Bases Workspace::reserve(const Footprint& needed) {
  const std::uint64_t granule = driver_.facts().granule_bytes;
  grow(
      held_.arena_bytes, std::max(needed.arena_bytes, kUsualImageBytes), [&](auto) { driver_.free(arena_); },
      [&](auto bytes) { driver_.allocate(&arena_, bytes); });
  grow(
      held_.image_bytes, std::max(needed.image_bytes, kUsualImageBytes), [&](auto) { driver_.free_pinned(pinned_); },
      [&](auto bytes) { driver_.allocate_pinned(&pinned_, bytes, 0); });
  grow(
      held_.sparse_bytes, needed.sparse_bytes == 0 ? 0 : std::bit_ceil(needed.sparse_bytes / granule) * granule,
      [&](auto bytes) { driver_.free_addresses(sparse_, bytes); },
      [&](auto bytes) { driver_.reserve_addresses(&sparse_, bytes, granule, 0, 0); });
  // One allocation for each granule, since cuMemMap takes no offset into one.
  const CUmemAllocationProp memory = driver_.device_memory();
  while (granules_.size() < needed.granules) {
    CUmemGenericAllocationHandle handle = 0;
    driver_.create_granule(&handle, granule, &memory, 0);
    granules_.push_back(handle);
  }
  image_bytes_ = needed.image_bytes;
  return {arena_, sparse_};
}

void Workspace::map(std::span<const std::uint64_t> addresses) {
  const std::uint64_t granule = driver_.facts().granule_bytes;
  const CUmemAccessDesc access{driver_.device_memory().location, CU_MEM_ACCESS_FLAGS_PROT_READWRITE};
  for (const CUdeviceptr address : addresses) {
    driver_.map(address, granule, 0, granules_.at(mapped_.size()), 0);
    mapped_.push_back(address);
    driver_.set_access(address, granule, &access, 1);
  }
}

void Workspace::unmap_all() {
  for (; !mapped_.empty(); mapped_.pop_back()) driver_.unmap(mapped_.back(), driver_.facts().granule_bytes);
}

}  // namespace tile_verify::cuda
