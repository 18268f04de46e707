#include "layout.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <numeric>
#include <utility>

namespace tile_verify::cuda {
namespace {

constexpr Index kAlignment = 256;
constexpr Index kWidestCopiedGap = 4096;  // Copying this much costs less than a copy of its own.
constexpr std::size_t kMostFaults = 8;

Index rounded_up(Index bytes, Index unit) { return (bytes + unit - 1) / unit * unit; }

ByteRange overlap(ByteRange a, ByteRange b) {
  const Index begin = std::max(a.begin, b.begin);
  return {begin, std::max(begin, std::min(a.end, b.end))};
}

template <class Byte>
std::span<Byte> part_of(std::span<Byte> bytes, ByteRange whole, ByteRange part) {
  if (part.size() == 0) return {};
  return bytes.subspan(static_cast<std::size_t>(part.begin - whole.begin), static_cast<std::size_t>(part.size()));
}

// The touched ranges and the two guard zones, joined where they are close.
std::vector<ByteRange> ranges_to_copy(const Area& area, Index size, Index guard) {
  std::vector<ByteRange> ranges{{-guard, 0}};
  const auto add = [&](ByteRange range) {
    if (range.begin - ranges.back().end > kWidestCopiedGap) ranges.push_back(range);
    ranges.back().end = std::max(ranges.back().end, range.end);
  };
  for (const ByteRange& range : *area.touched) add(range);
  add({size, size + guard});
  return ranges;
}

// From the first byte that differs to the last.
std::optional<Fault> damage_in(const Buffer& contents, FaultKind kind, ByteRange range,
                               std::span<const std::uint8_t> before, std::span<const std::uint8_t> after) {
  if (std::equal(before.begin(), before.end(), after.begin())) return std::nullopt;
  const Index first = std::mismatch(before.begin(), before.end(), after.begin()).first - before.begin();
  const Index end = before.rend() - std::mismatch(before.rbegin(), before.rend(), after.rbegin()).first;
  const Index changed =
      std::transform_reduce(before.begin(), before.end(), after.begin(), Index{0}, std::plus{}, std::not_equal_to{});
  return Fault{.kind = kind,
               .access = Access{contents.name, range.begin + first, end - first, contents.size()},
               .detail = fmt::format("{} of these bytes had changed after the launch", changed)};
}

}  // namespace

JobLayout::JobLayout(const Job& job, std::uint64_t granule_bytes) : job_(&job) {
  for (std::size_t area = 0; area < job.areas.size(); ++area) {
    is_sparse(area) ? add_sparse(area, static_cast<Index>(granule_bytes)) : add_whole(area);
  }
  footprint_.granules = granules_.size();
  footprint_.image_bytes += footprint_.arena_bytes;
}

void JobLayout::add_whole(std::size_t area) {
  const Index guard = job_->guard_bytes();
  const ByteRange range{-guard, rounded_up(size_of(area), kAlignment) + guard};
  pieces_.push_back({area, range, footprint_.arena_bytes});
  starts_.push_back(footprint_.arena_bytes + guard);
  footprint_.arena_bytes += range.size();
}

// No piece crosses from one granule into the next, since each is an allocation of its own.
void JobLayout::add_sparse(std::size_t area, Index granule_bytes) {
  const Index guard = job_->guard_bytes();
  const Index start = static_cast<Index>(footprint_.sparse_bytes) + guard;
  starts_.push_back(start);
  for (ByteRange rest : ranges_to_copy(job_->areas[area], size_of(area), guard)) {
    while (rest.size() > 0) {
      const Index granule = (start + rest.begin) / granule_bytes * granule_bytes;
      if (granules_.empty() || std::cmp_not_equal(granules_.back(), granule)) granules_.push_back(granule);
      const ByteRange range{rest.begin, std::min(rest.end, granule + granule_bytes - start)};
      pieces_.push_back({area, range, footprint_.image_bytes});
      footprint_.image_bytes += range.size();
      rest.begin = range.end;
    }
  }
  footprint_.sparse_bytes = granules_.back() + granule_bytes;
}

std::vector<std::uint64_t> JobLayout::buffer_addresses(Bases bases) const {
  std::vector<std::uint64_t> addresses(job_->work->buffers.size());
  for (std::size_t area = 0; area < starts_.size(); ++area) {
    addresses[job_->areas[area].buffer] = starts_[area] + (is_sparse(area) ? bases.sparse : bases.arena);
  }
  return addresses;
}

void JobLayout::add_sparse_parts(Bases bases, std::vector<std::uint64_t>& granules,
                                 std::vector<Extent>& extents) const {
  for (const std::uint64_t granule : granules_) granules.push_back(bases.sparse + granule);
  for (const Piece& piece : pieces_) {
    if (!is_sparse(piece.area)) continue;
    extents.push_back(
        {bases.sparse + starts_[piece.area] + piece.range.begin, static_cast<std::uint64_t>(piece.range.size())});
  }
}

// Each guard zone has noise of its own, so that copying one onto another shows.
void JobLayout::fill(Place place, Bases bases, std::span<std::uint8_t> image) const {
  const std::vector<std::uint64_t> addresses = buffer_addresses(bases);
  std::vector<Buffer> filled;
  for (const Area& area : job_->areas) filled.push_back(workload::contents_of(job_->memory_of(area), addresses));
  for (const Piece& piece : pieces_) {
    const Buffer& contents = filled[piece.area];
    const auto bytes = image.subspan(start_of(piece, place), static_cast<std::size_t>(piece.range.size()));
    const Buffer noise{.source = RandomBytes{0x6775617264 + piece.area, contents.size() + 3 * job_->guard_bytes()}};
    for (const ByteRange zone : {ByteRange{piece.range.begin, 0}, ByteRange{contents.size(), piece.range.end}}) {
      const ByteRange guard = overlap(piece.range, zone);
      if (guard.size() > 0) noise.read(guard.begin + job_->guard_bytes(), part_of(bytes, piece.range, guard));
    }
    const ByteRange inside = overlap(piece.range, {0, contents.size()});
    if (inside.size() > 0) contents.read(inside.begin, part_of(bytes, piece.range, inside));
  }
}

Ran JobLayout::inspect(Place place, std::span<const std::uint8_t> before, std::span<const std::uint8_t> after) const {
  Ran ran;
  ran.returned.resize(job_->work->buffers.size());
  for (const Piece& piece : pieces_) {
    const Area& area = job_->areas[piece.area];
    const workload::Memory& memory = job_->memory_of(area);
    const auto in = [&](std::span<const std::uint8_t> image, ByteRange range) {
      return part_of(image.subspan(start_of(piece, place)), piece.range, range);
    };
    const auto must_be_unchanged = [&](ByteRange zone, FaultKind kind) {
      const ByteRange range = overlap(piece.range, zone);
      const auto fault = damage_in(memory.contents, kind, range, in(before, range), in(after, range));
      if (fault && ran.faults.size() < kMostFaults) ran.faults.push_back(*fault);
    };
    const ByteRange inside{0, memory.contents.size()};
    must_be_unchanged({piece.range.begin, 0}, FaultKind::StrayWrite);
    must_be_unchanged({inside.end, piece.range.end}, FaultKind::StrayWrite);
    if (memory.contents.use == BufferUse::ReadOnly) must_be_unchanged(inside, FaultKind::WriteToInput);
    const ByteRange kept = overlap(piece.range, inside);
    if (memory.returned == workload::Returned::Nothing || kept.size() == 0) continue;
    const auto written = in(after, kept);
    ran.returned[area.buffer].push_back({kept.begin, {written.begin(), written.end()}});
  }
  return ran;
}

}  // namespace tile_verify::cuda
