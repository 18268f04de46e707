// Refusals of a launch that no GPU could make: the built-in kernels', or someone's own.
#include "case/outputs.hpp"
#include "model/refusals/checks.hpp"
#include "model/walk.hpp"

namespace tile_verify::model {
namespace {

constexpr Index kMostThreads = 1024;
constexpr Index kMostSharedBytes = Index{227} << 10;  // What sm_90 gives one block.

void check_grid(const std::array<Index, 3>& grid, const Path& path) {
  constexpr std::array<Index, 3> kMost{(Index{1} << 31) - 1, 65535, 65535};
  for (std::size_t d = 0; d < grid.size(); ++d) {
    check_at_least(grid[d], 1, path);
    if (grid[d] > kMost[d])
      refuse(Refusal::LaunchTooLarge, path, "{} cubes along {}; the most is {}", grid[d], "xyz"[d], kMost[d]);
  }
}

void check_block(const std::array<Index, 3>& block, const Path& path) {
  for (Index threads : block) check_at_least(threads, 1, path);
  if (saturating_mul(saturating_mul(block[0], block[1]), block[2]) > kMostThreads || block[2] > 64) {
    refuse(Refusal::LaunchTooLarge, path, "{} x {} x {} threads in a cube; the most is {} in all, and 64 along z",
           block[0], block[1], block[2], kMostThreads);
  }
}

void check_offset(Index offset, Index size, const Path& path) {
  if (offset < 0 || offset > size)
    refuse(Refusal::BufferTooSmall, path, "offset {} is outside a buffer of {} bytes", offset, size);
}

void check_arguments(const Case& c, std::span<const Argument> arguments, const char* key, const Path& parent) {
  for (const Argument& argument : arguments) {
    const Path path{key, &parent, &argument - arguments.data()};
    if (const auto* buffer = std::get_if<BufferArgument>(&argument)) {
      check_buffer_id(c, buffer->buffer, path);
      check_offset(buffer->offset, c.buffer(buffer->buffer).size(), path);
    } else if (const auto* output = std::get_if<OutputArgument>(&argument)) {
      if (output->output >= output_count(c))
        refuse(Refusal::Malformed, path, "there is no output {} among {}", output->output, output_count(c));
      if (output->offset != 0) check_offset(output->offset, output_size(with_only_output(c, output->output)), path);
    } else if (const auto* structure = std::get_if<StructArgument>(&argument)) {
      check_arguments(c, structure->fields, "struct", path);
    }
  }
}

void check_one_launch(const Case& c, const UserKernel& kernel, const Path& path) {
  check_grid(kernel.grid, {"grid", &path});
  check_block(kernel.block, {"block", &path});
  check_at_least(kernel.shared_bytes, 0, {"shared", &path});
  if (kernel.shared_bytes > kMostSharedBytes) {
    refuse(Refusal::LaunchTooLarge, {"shared", &path}, "{} bytes of shared memory; the most is {}", kernel.shared_bytes,
           kMostSharedBytes);
  }
  check_arguments(c, kernel.arguments, "args", path);
}

}  // namespace

void check_launch(const Case& c) {
  const Path path{"levels"};
  const std::vector<Deals> deals = deals_of(c);
  for (std::size_t i = 0; i < deals.size(); ++i) {
    const Index units = workers_on(deals[i], GridDim::X);
    if (c.levels[i].scope == Scope::Unit && units > c.plane_width) {
      refuse(Refusal::LaunchTooLarge, {"levels", nullptr, static_cast<std::ptrdiff_t>(i)},
             "it deals to {} units, and a plane has {}", units, c.plane_width);
    }
  }
  const LaunchShape launch = launch_of(c);
  check_block({launch.plane_width, launch.planes, 1}, path);
  check_grid(launch.grid, path);
  if (leaf_count(c) > limits::kLeaves)
    refuse(Refusal::TooLarge, path, "they cut {} leaves; the limit is {}", leaf_count(c), limits::kLeaves);
  if (worker_count(c) > limits::kWorkers)
    refuse(Refusal::TooLarge, path, "they deal to {} workers; the limit is {}", worker_count(c), limits::kWorkers);
}

void check_user_kernel(const Case& c) {
  if (!c.kernel) return;
  const Path path{"kernel"};
  if (!c.levels.empty() || c.read != Read{})
    refuse(Refusal::Malformed, path, "'levels' and 'read' are for the built-in kernels, and may not go with it");
  const std::vector<const UserKernel*> launches = launches_of(*c.kernel);
  if (launches.size() > limits::kLaunches)
    refuse(Refusal::TooLarge, path, "{} launches; the limit is {}", launches.size(), limits::kLaunches);
  for (std::ptrdiff_t i = 0; i < std::ssize(launches); ++i)
    check_one_launch(c, *launches[static_cast<std::size_t>(i)], {"kernel", nullptr, launches.size() > 1 ? i : -1});
}

}  // namespace tile_verify::model
