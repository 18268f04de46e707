#include "machine/shared_memory.hpp"

#include "decode/variables.hpp"
#include "machine/warp.hpp"

namespace tile_verify::ptx {
namespace {

constexpr std::size_t kLongestLog = 1 << 13;
constexpr std::uint32_t kWidestSpread = 2048;  // An access whose lanes lie further apart is tested lane by lane.
constexpr std::uint32_t kPlaceBits = (1U << kSharedTagShift) - 1;

}  // namespace

SharedMemory::SharedMemory(Machine& machine)
    : machine_(machine), segments_(machine.program.shared), races_(machine.clock, StateSpace::Shared) {
  Segment& dynamic = segments_[kDynamicShared];
  dynamic.size = machine.launch.shape.shared_bytes;
  bytes_.resize(aligned_up(dynamic.storage + dynamic.size, kBytesAWord));
  for (Set* set : {&unknown_, &read_, &written_}) set->resize(bytes_.size() / kBytesAWord);
  for (std::size_t i = 0; i < segments_.size() && shared_tag(i) != shared_tag(i + 1); ++i) {
    extents_[shared_tag(i)] = {static_cast<std::uint32_t>(segments_[i].storage),
                               static_cast<std::uint32_t>(segments_[i].storage + segments_[i].size)};
  }
}

void SharedMemory::start(BlockId block) {
  std::ranges::fill(unknown_, ~std::uint64_t{0});
  std::ranges::fill(read_, 0);
  std::ranges::fill(written_, 0);
  taints_.clear();
  log_.clear();
  for (const std::uint32_t word : used_cells_) cells_[word] = {};
  used_cells_.clear();
  races_.start(block);
  looks_ahead_ = machine_.lessons.foresight.covers(block);
}

// Only copies that nobody has waited for outlive it.
void SharedMemory::pass_barrier(const Viewpoint& everyones) {
  std::ranges::fill(read_, 0);
  std::ranges::fill(written_, 0);
  std::erase_if(log_, [&](Logged& each) {
    const Stamp& stamp = each.stamp;
    WarpAccess& access = each.access;
    access.lanes = everyones.unordered(stamp.block, stamp.warp, access.lanes, stamp.time);
    Set& set = stamp.kind == AccessKind::Read ? read_ : written_;
    for (const int lane : LanesOf{access.lanes}) set.add(access.at[lane], access.at[lane] + access.size);
    return access.lanes == 0;
  });
  std::erase_if(used_cells_, [&](std::uint32_t word) {
    races_.history().forget(cells_[word], everyones);
    if (!cells_[word].empty()) written_.add(std::uint64_t{word} * kWordBytes, (word + std::uint64_t{1}) * kWordBytes);
    return cells_[word].empty();
  });
}

Location SharedMemory::locate(std::uint64_t address, int size) const {
  const auto at = static_cast<std::int64_t>(address & kPlaceBits) - kSharedBias;
  const Segment* nearest = nullptr;
  for (std::size_t i = std::max<std::uint64_t>(address >> kSharedTagShift, 1) - 1; i < segments_.size(); ++i) {
    if (shared_tag(i) != address >> kSharedTagShift) break;
    if (!nearest || std::cmp_greater_equal(at, segments_[i].storage)) nearest = &segments_[i];
  }
  if (!nearest) return {{.offset = static_cast<std::int64_t>(address), .bytes = size}};
  return {{"shared", nearest->name, at - static_cast<std::int64_t>(nearest->storage), size, nearest->size},
          static_cast<std::uint64_t>(at)};
}

std::optional<SharedMemory::Extent> SharedMemory::place(WarpAccess& access) const {
  const std::uint32_t tag = access.at[first_lane(access.lanes)] >> kSharedTagShift;
  if (tag >= kSharedTags || looks_ahead_) return std::nullopt;
  const std::uint32_t base = shared_address(tag, 0);
  std::uint32_t low = ~0U;
  std::uint32_t high = 0;
  std::uint32_t any = 0;
  for_lanes(access.lanes, [&](int lane) {
    const std::uint32_t at = access.at[lane] -= base;
    low = std::min(low, at);
    high = std::max(high, at);
    any |= at;
  });
  const Extent variable = extents_[tag];
  if ((any & (access.size - 1)) != 0 || low < variable.begin || high >= variable.end) return std::nullopt;
  const Extent extent{low, high + access.size};
  return extent.end <= variable.end ? std::optional(extent) : std::nullopt;
}

void SharedMemory::log(Actor first, const WarpAccess& access, AccessKind kind, BlockId block) {
  const Stamp stamp{
      .block = block, .time = machine_.clock.now(), .site = first.site, .warp = first.thread / kWarpSize, .kind = kind};
  log_.push_back({stamp, access});
}

bool SharedMemory::try_read(Actor first, WarpAccess& access) {
  const std::optional<Extent> extent = place(access);
  if (!extent) return false;
  if (log_.size() >= kLongestLog) spread_log();
  const auto [begin, end] = *extent;
  if (end - begin <= kWidestSpread && !unknown_.any_in(begin, end) && !written_.any_in(begin, end)) {
    read_.add(begin, end);
  } else {
    std::uint64_t blocked = 0;
    for (const int lane : LanesOf{access.lanes}) {
      const std::uint32_t word = access.at[lane] / kBytesAWord;
      const std::uint64_t bits = bits_of_access(access.at[lane], access.size);
      blocked |= (unknown_[word] | written_[word]) & bits;
      read_[word] |= bits;
    }
    if (blocked != 0) return false;
  }
  log(first, access, AccessKind::Read, first.block);
  return true;
}

bool SharedMemory::try_write(Actor first, WarpAccess& access, std::optional<BlockId> copier) {
  if (races_.has_releases() || !place(access)) return false;
  if (log_.size() >= kLongestLog) spread_log();
  for (const int lane : LanesOf{access.lanes}) {
    const std::uint32_t word = access.at[lane] / kBytesAWord;
    const std::uint64_t bits = bits_of_access(access.at[lane], access.size);
    if (((read_[word] | written_[word]) & bits) != 0) return false;
    written_[word] |= bits;
  }
  for (const int lane : LanesOf{access.lanes}) {
    unknown_[access.at[lane] / kBytesAWord] &= ~bits_of_access(access.at[lane], access.size);
  }
  log(first, access, AccessKind::Write, copier.value_or(first.block));
  return true;
}

Cell* SharedMemory::cells_at(std::uint64_t at, int size) {
  cells_.resize(bytes_.size() / kWordBytes);
  for (std::uint64_t word = at / kWordBytes; word * kWordBytes < at + size; ++word) {
    if (cells_[word].empty()) used_cells_.push_back(static_cast<std::uint32_t>(word));
  }
  return &cells_[at / kWordBytes];
}

// No logged write has been overwritten, so memory still holds its bits.
void SharedMemory::spread_log() {
  for (auto& [stamp, access] : log_) {
    for (const int lane : LanesOf{access.lanes}) {
      const std::uint32_t at = access.at[lane];
      Cell* cell = cells_at(at, access.size);
      stamp.lanes = lane_bit(lane);
      stamp.bytes = static_cast<std::uint32_t>(low_bits(std::min(access.size, kWordBytes)) << at % kWordBytes);
      for (std::uint32_t word = at / kWordBytes * kWordBytes; word < at + access.size; word += kWordBytes) {
        std::memcpy(&stamp.value, &bytes_[word], kWordBytes);
        races_.history().record(*cell++, stamp);
      }
    }
  }
  log_.clear();
}

void SharedMemory::read(Warp& warp, Actor actor, const Location& at, const Manner& manner, Datum& into) {
  const int size = at.spot.bytes;
  copy_access(into.bytes.data(), &bytes_[at.at], size);
  Origin unwritten = Origin::None;
  const auto unknown =
      static_cast<std::uint32_t>(unknown_[at.at / kBytesAWord] >> at.at % kBytesAWord & low_bits(size));
  for (const int byte : LanesOf{unknown}) {
    if (!taints_.empty() && taints_[at.at + byte].bits != 0) {
      into.taint(byte, taints_[at.at + byte]);
      continue;
    }
    if (unwritten == Origin::None) {
      unwritten = machine_.findings.suspect(FaultKind::UninitializedRead, actor, at.spot, "nothing had written there");
    }
    into.make_unknown(byte, {0xFF, unwritten}, machine_.garbage());
  }
  if (manner.is_update) return;
  spread_log();
  read_.add(at.at, at.at + size);
  races_.read(warp, actor, at, manner, cells_at(at.at, size), into);
}

void SharedMemory::write(Warp& warp, Actor actor, const Location& at, const Manner& manner, const Datum& datum) {
  const int size = at.spot.bytes;
  spread_log();
  written_.add(at.at, at.at + size);
  races_.write(warp, actor, at, manner, cells_at(at.at, size), datum);
  copy_access(&bytes_[at.at], datum.bytes.data(), size);
  unknown_.remove(at.at, at.at + size);
  if (datum.tainted == 0) return;
  taints_.resize(bytes_.size());
  unknown_[at.at / kBytesAWord] |= std::uint64_t{datum.tainted} << at.at % kBytesAWord;
  for (const int byte : LanesOf{datum.tainted}) taints_[at.at + byte] = datum.taint_of(byte);
}

}  // namespace tile_verify::ptx
