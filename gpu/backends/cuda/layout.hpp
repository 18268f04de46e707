// Where a job's areas and their guard zones lie on the device, and what a launch did to them.
#pragma once

#include "cuda/protocol.hpp"
#include "job.hpp"

namespace tile_verify::cuda {

// Places count from the job's own bases. Its image has two parts: a copy of its share of the arena, and the pieces of
// its sparse areas, one after another.
class JobLayout {
 public:
  // The job must outlive it.
  JobLayout(const Job& job, std::uint64_t granule_bytes);

  const Job& job() const { return *job_; }
  const Footprint& footprint() const { return footprint_; }

  std::vector<std::uint64_t> buffer_addresses(Bases bases) const;  // One for each of the workload's buffers.
  void add_sparse_parts(Bases bases, std::vector<std::uint64_t>& granules, std::vector<Extent>& extents) const;

  // Where the image's two parts start in that of a whole run.
  struct Place {
    std::uint64_t arena = 0;
    std::uint64_t pieces = 0;
  };

  void fill(Place place, Bases bases, std::span<std::uint8_t> image) const;
  Ran inspect(Place place, std::span<const std::uint8_t> before, std::span<const std::uint8_t> after) const;

 private:
  // Bytes that are copied to the device and back. The range counts from the area's start, and may reach its guards.
  struct Piece {
    std::size_t area;
    ByteRange range;
    std::uint64_t offset;  // In its part of the image.
  };

  void add_whole(std::size_t area);
  void add_sparse(std::size_t area, Index granule_bytes);
  Index size_of(std::size_t area) const { return job_->memory_of(job_->areas[area]).contents.size(); }
  bool is_sparse(std::size_t area) const { return job_->areas[area].touched.has_value(); }
  std::uint64_t start_of(const Piece& piece, Place place) const {
    return piece.offset + (is_sparse(piece.area) ? place.pieces : place.arena);
  }

  const Job* job_;
  Footprint footprint_;
  std::vector<std::uint64_t> starts_;  // Of each area.
  std::vector<Piece> pieces_;
  std::vector<std::uint64_t> granules_;
};

}  // namespace tile_verify::cuda
