#include "sparse.hpp"

#include <algorithm>
#include <deque>

#include "simulator/decode/addresses.hpp"

namespace tile_verify::cuda {
namespace {

// An input this many times the size of the outputs can only be read in part.
constexpr Index kSparseRatio = 64;
constexpr std::uint64_t kDryRunSteps = std::uint64_t{1} << 28;

std::vector<bool> sparse_areas(const Job& job, Index least_bytes) {
  Index written = 0;
  for (const Area& area : job.areas) written += area.writable ? area.contents.size() : 0;
  std::vector<bool> sparse;
  sparse.reserve(job.areas.size());
  for (const Area& area : job.areas) {
    sparse.push_back(area.contents.size() > std::max(least_bytes, kSparseRatio * written));
  }
  return sparse;
}

// The size of each read of a sparse area, by its address. Nothing, if the kernel does not end.
std::optional<std::map<std::uint64_t, Index>> dry_run(const ptx::Program& program, const Job& job,
                                                      const std::vector<bool>& sparse) {
  ptx::Launch launch{.shape = {job.grid, job.block, job.shared_bytes}, .step_limit = kDryRunSteps};
  std::deque<Bytes> outputs;
  std::vector<std::uint64_t> addresses;
  for (std::size_t i = 0; i < job.areas.size(); ++i) {
    const Buffer& contents = job.areas[i].contents;
    const std::uint64_t address = addresses.emplace_back(ptx::buffer_address(i));
    launch.regions.push_back(
        job.areas[i].writable ? ptx::Region::output(contents.name, address, outputs.emplace_back(contents.read_all()))
        : sparse[i]
            ? ptx::Region{contents.name, address, static_cast<std::uint64_t>(contents.size()), {}, {}, &contents}
            : ptx::Region::input(address, contents));
  }
  launch.parameters = job.parameters(addresses);
  std::map<std::uint64_t, Index> reads;
  launch.on_sparse_read = [&](std::uint64_t address, std::uint64_t bytes) {
    reads[address] = static_cast<Index>(bytes);
  };
  const std::vector<Fault> faults = ptx::run(program, launch).faults;
  if (std::ranges::count(faults, FaultKind::StepLimit, &Fault::kind) != 0) return std::nullopt;
  return reads;
}

std::vector<ByteRange> reads_inside(const std::map<std::uint64_t, Index>& reads, std::uint64_t start, Index size) {
  std::vector<ByteRange> ranges;
  for (auto read = reads.lower_bound(start); read != reads.end() && read->first < start + size; ++read) {
    const auto begin = static_cast<Index>(read->first - start);
    ranges.push_back({begin, begin + read->second});
  }
  return ranges;
}

}  // namespace

std::optional<std::string> SparseReads::find(Job& job, Index least_bytes) const try {
  const std::vector<bool> sparse = sparse_areas(job, least_bytes);
  if (std::ranges::count(sparse, true) == 0) return std::nullopt;
  const auto decoded = decoded_.get({job.ptx.data(), job.entry}, [&] {
    return std::make_shared<const Decoded>(Decoded{job.ptx_owner, {job.ptx, "PTX", job.entry}});
  });
  const auto reads = dry_run(decoded->kernel.program, job, sparse);
  if (!reads) return "the kernel does not end on the CPU";
  for (std::size_t i = 0; i < job.areas.size(); ++i) {
    Area& area = job.areas[i];
    if (sparse[i]) area.touched = reads_inside(*reads, ptx::buffer_address(i), area.contents.size());
  }
  return std::nullopt;
} catch (const ptx::Unsupported& unsupported) {
  return unsupported.what();
}

}  // namespace tile_verify::cuda
