#include "shared_memory.hpp"

#include <algorithm>
#include <cstring>

namespace tile_verify::host {

void SharedMemory::start_cube(Index bytes, int threads) {
  words_.assign(static_cast<std::size_t>(bytes / 4), {});
  groups_.assign(static_cast<std::size_t>(threads), {});
  mbarriers_.clear();
}

void SharedMemory::report(FaultKind kind, int byte, std::size_t bytes, Where where) {
  faults_.add(kind, "shared", 4 * words_.size(), static_cast<std::uint64_t>(byte), bytes, where);
}

std::span<SharedMemory::Word> SharedMemory::words_at(FaultKind stray, int byte, std::size_t bytes, Where where) {
  const auto first = static_cast<std::uint64_t>(byte);
  if (!faults_.allows(stray, "shared", 4 * words_.size(), first, bytes, where)) return {};
  return std::span(words_).subspan(first / 4, bytes / 4);
}

std::optional<FaultKind> SharedMemory::unfinished_write(const Word& word, int thread) const {
  if (word.writer == kNobody) return std::nullopt;
  if (word.mbarrier >= 0) {
    const bool is_seen =
        mbarriers_[static_cast<std::uint8_t>(word.mbarrier)].phases_seen[static_cast<std::size_t>(thread)] >
        word.written_in;
    return is_seen ? std::nullopt : std::optional(FaultKind::StageNotAwaited);
  }
  const Groups& groups = groups_[static_cast<std::size_t>(word.writer)];
  if (word.is_copy && word.written_in >= groups.awaited) return FaultKind::StageNotAwaited;
  const bool is_visible = word.is_copy ? word.written_in < groups.visible : word.written_in < phase_;
  if (word.writer != thread && !is_visible) return FaultKind::SharedRace;
  return std::nullopt;
}

void SharedMemory::load(int thread, int byte, std::span<std::uint8_t> into, Where where) {
  std::uint8_t* next = into.data();
  for (Word& word : words_at(FaultKind::StrayRead, byte, into.size(), where)) {
    const auto fault = word.writer == kNobody ? FaultKind::UninitializedRead : unfinished_write(word, thread);
    if (fault) return report(*fault, byte, into.size(), where);
    word.reader = word.read_in == phase_ && word.reader != thread ? kSeveral : static_cast<std::int16_t>(thread);
    word.read_in = phase_;
    std::memcpy(next, &word.value, 4);
    next += 4;
  }
}

void SharedMemory::write(int thread, int byte, std::span<const std::uint8_t> bytes, bool is_copy, Where where) {
  const std::uint8_t* next = bytes.data();
  std::optional<FaultKind> fault;
  for (Word& word : words_at(FaultKind::StrayWrite, byte, bytes.size(), where)) {
    if (!fault)
      fault = word.read_in == phase_ && word.reader != thread ? FaultKind::SharedRace : unfinished_write(word, thread);
    word.writer = static_cast<std::int16_t>(thread);
    word.is_copy = is_copy;
    word.mbarrier = -1;
    word.written_in = is_copy ? groups_[static_cast<std::size_t>(thread)].committed : phase_;
    std::memcpy(&word.value, next, 4);
    next += 4;
  }
  if (fault) report(*fault, byte, bytes.size(), where);
}

void SharedMemory::store(int thread, int byte, std::span<const std::uint8_t> bytes, Where where) {
  write(thread, byte, bytes, false, where);
}

void SharedMemory::copy_async(int thread, int byte, std::span<const std::uint8_t> bytes, Where where) {
  write(thread, byte, bytes, true, where);
}

void SharedMemory::await_all_but(int thread, std::uint32_t latest) {
  Groups& groups = groups_[static_cast<std::size_t>(thread)];
  groups.awaited = std::max(groups.awaited + latest, groups.committed) - latest;
}

void SharedMemory::init_mbarrier(int mbarrier, int arrivals) {
  device::detail::trap_unless(arrivals > 0, "an mbarrier counts at least one arrival");
  mbarriers_.push_back({mbarrier, static_cast<std::uint32_t>(arrivals), 0, std::vector<std::uint32_t>(groups_.size())});
}

SharedMemory::Mbarrier& SharedMemory::mbarrier_at(int byte) {
  const auto found = std::ranges::find(mbarriers_, byte, &Mbarrier::byte);
  device::detail::trap_unless(found != mbarriers_.end(), "an mbarrier is used before its init");
  return *found;
}

void SharedMemory::copy_bulk(int thread, int byte, std::span<const std::uint8_t> bytes, int mbarrier, Where where) {
  const Mbarrier& counter = mbarrier_at(mbarrier);
  write(thread, byte, bytes, true, where);
  for (Word& word : words_at(FaultKind::StrayWrite, byte, bytes.size(), where)) {
    word.mbarrier = static_cast<std::int8_t>(&counter - mbarriers_.data());
    word.written_in = counter.phase();
  }
}

bool SharedMemory::await_phase(int thread, int mbarrier, unsigned parity) {
  Mbarrier& counter = mbarrier_at(mbarrier);
  counter.phases_seen[static_cast<std::size_t>(thread)] = counter.phase();
  return counter.phase() % 2 != parity;
}

void SharedMemory::pass_barrier() {
  ++phase_;
  for (Groups& groups : groups_) groups.visible = groups.awaited;
}

}  // namespace tile_verify::host
