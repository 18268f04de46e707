#include "machine/shared_memory.hpp"

#include "decode/variables.hpp"
#include "machine/warp.hpp"

namespace tile_verify::ptx {
namespace {

constexpr std::size_t kLongestSearch = 256;
constexpr std::uint32_t kPlaceBits = (1U << kSharedTagShift) - 1;

}  // namespace

SharedMemory::SharedMemory(Machine& machine, std::uint32_t rank)
    : machine_(machine),
      clock_(machine.clock),
      rank_(rank),
      segments_(machine.program.shared),
      races_(machine.clock, machine.clusters.are_single() ? Scope::Block : Scope::Cluster) {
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
  proxy_.start(machine_.program.reads_by_async_proxy ? bytes_.size() : 0);
  looks_closely_ = machine_.tracer || machine_.lessons.foresight.covers(block);
}

// Only copies that nobody has waited for outlive it.
void SharedMemory::pass_barrier(const Viewpoint& everyones) {
  std::ranges::fill(read_, 0);
  std::ranges::fill(written_, 0);
  std::erase_if(log_, [&](Logged& each) {
    if (each.first.block == everyones.block) return true;
    WarpAccess& access = each.access;
    access.lanes = everyones.unordered(each.first.block, each.first.thread / kWarpSize, access.lanes, each.time);
    Set& set = each.kind == AccessKind::Read ? read_ : written_;
    for (const int lane : LanesOf{access.lanes}) set.add(access.at[lane], access.at[lane] + access.size);
    return access.lanes == 0;
  });
  std::erase_if(used_cells_, [&](std::uint32_t word) {
    races_.history().forget(cells_[word], everyones);
    if (!cells_[word].empty()) written_.add(std::uint64_t{word} * kWordBytes, (word + std::uint64_t{1}) * kWordBytes);
    return cells_[word].empty();
  });
}

std::uint64_t SharedMemory::address_of(std::uint32_t offset) const {
  const auto holds = [&](const Segment& segment) { return offset - segment.storage < segment.size; };
  const auto found = std::ranges::find_if(segments_, holds);
  return shared_address(shared_tag(found == segments_.end() ? kDynamicShared : found - segments_.begin()), offset);
}

Location SharedMemory::locate(std::uint64_t address, int size) const {
  if (address >> kRankShift == rank_ + 1 && !machine_.clusters.are_single()) address = in_rank(address, std::nullopt);
  const auto at = static_cast<std::int64_t>(address & kPlaceBits) - kSharedBias;
  const Segment* nearest = nullptr;
  for (std::size_t i = std::max<std::uint64_t>(address >> kSharedTagShift, 1) - 1; i < segments_.size(); ++i) {
    if (shared_tag(i) != address >> kSharedTagShift) break;
    if (!nearest || std::cmp_greater_equal(at, segments_[i].storage)) nearest = &segments_[i];
  }
  if (!nearest) return {{.offset = static_cast<std::int64_t>(address), .bytes = size}};
  // A fault may outlive this block, so it takes the program's copy of the name.
  return {{"shared", machine_.program.shared[nearest - segments_.data()].name,
           at - static_cast<std::int64_t>(nearest->storage), size, nearest->size},
          static_cast<std::uint64_t>(at)};
}

// Whether a read comes after each write that it may touch, or a write after each read, in one of the two usual ways:
// each thread keeps to its own bytes, or the warp has met in between.
bool SharedMemory::follows_logged(const Views& views, Actor first, const WarpAccess& access, AccessKind kind) const {
  if (!used_cells_.empty() || log_.size() > kLongestSearch) return false;
  const Viewpoint from = views.viewpoint(0);
  return std::ranges::all_of(log_, [&](const Logged& each) {
    const Extent theirs = each.access.extent;
    if (each.kind == kind || theirs.end <= access.extent.begin || access.extent.end <= theirs.begin) return true;
    if (each.first.block != from.block || each.first.thread != first.thread) return false;
    if (each.time < from.warp_floor) return true;
    const WarpAccess& read = kind == AccessKind::Read ? access : each.access;
    const WarpAccess& write = kind == AccessKind::Read ? each.access : access;
    std::uint32_t differences = read.lanes & ~write.lanes;
    if (differences == 0) for_lanes(read.lanes, [&](int lane) { differences |= read.at[lane] ^ write.at[lane]; });
    return differences == 0 && read.size <= write.size;
  });
}

bool SharedMemory::admit_lane_by_lane(const Views& views, Actor first, const WarpAccess& access) {
  std::uint64_t unknown = 0;
  std::uint64_t written = 0;
  for (const int lane : LanesOf{access.lanes}) {
    const std::uint32_t word = access.at[lane] / kBytesAWord;
    const std::uint64_t bits = bits_of_access(access.at[lane], access.size);
    unknown |= unknown_[word] & bits;
    written |= written_[word] & bits;
    read_[word] |= bits;
  }
  return unknown == 0 && (written == 0 || follows_logged(views, first, access, AccessKind::Read));
}

bool SharedMemory::admit_write(const Views& views, Actor first, const WarpAccess& access) {
  const auto [begin, end] = access.extent;
  const int lowest = first_lane(access.lanes);
  std::uint32_t gaps = (end - begin) ^ static_cast<std::uint32_t>(std::popcount(access.lanes) * access.size);
  for_lanes(access.lanes, [&](int lane) { gaps |= access.at[lane] - begin - (lane - lowest) * access.size; });
  // Calls `action` with words of a set and the access's bits in them.
  const auto for_each_part = [&](const auto& action) {
    if (gaps == 0) return for_words(access.extent.begin, access.extent.end, action);
    for (const int lane : LanesOf{access.lanes}) {
      action(access.at[lane] / kBytesAWord, bits_of_access(access.at[lane], access.size));
    }
  };
  std::uint64_t read = 0;
  std::uint64_t written = 0;
  for_each_part([&](std::uint64_t word, std::uint64_t bits) {
    read |= read_[word] & bits;
    written |= written_[word] & bits;
    written_[word] |= bits;
  });
  if (written != 0 || (read != 0 && !follows_logged(views, first, access, AccessKind::Write))) return false;
  for_each_part([&](std::uint64_t word, std::uint64_t bits) { unknown_[word] &= ~bits; });
  for (const int lane : LanesOf{proxy_.is_on() ? access.lanes : 0}) {
    proxy_.note_write(clock_, first.block, {first.block, first.thread + lane, first.site}, access.at[lane],
                      access.size);
  }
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
  for (const auto& [access, first, time, kind] : log_) {
    Stamp stamp{.block = first.block, .time = time, .site = first.site, .warp = first.thread / kWarpSize, .kind = kind};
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
  if (manner.copier && proxy_.is_on()) proxy_.check_read(warp, actor, at, into);
}

void SharedMemory::write(Warp& warp, Actor actor, const Location& at, const Manner& manner, const Datum& datum) {
  const int size = at.spot.bytes;
  spread_log();
  written_.add(at.at, at.at + size);
  races_.write(warp, actor, at, manner, cells_at(at.at, size), datum);
  if (proxy_.is_on()) proxy_.note_write(machine_.clock, manner.copier.value_or(actor.block), actor, at.at, size);
  copy_access(&bytes_[at.at], datum.bytes.data(), size);
  unknown_.remove(at.at, at.at + size);
  if (datum.tainted == 0) return;
  taints_.resize(bytes_.size());
  unknown_[at.at / kBytesAWord] |= std::uint64_t{datum.tainted} << at.at % kBytesAWord;
  for (const int byte : LanesOf{datum.tainted}) taints_[at.at + byte] = datum.taint_of(byte);
}

}  // namespace tile_verify::ptx
