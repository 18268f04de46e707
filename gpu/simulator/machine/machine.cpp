#include "machine/machine.hpp"

namespace tile_verify::ptx {

Machine::Machine(simulator::Device& on, const Program& decoded, const Launch& launched, Lessons& learnt, Choices chosen)
    : device(on),
      gpu(on.gpu),
      program(decoded),
      launch(launched),
      lessons(learnt),
      choices(chosen),
      clusters{launch.shape.grid, program.entry->required_cluster.value_or(launch.cluster)},
      clock(clusters),
      findings(program, launch.shape, on.streams.current()->call.id, tracer),
      global(*this),
      site_counts(launch.count_opcodes ? program.sites.size() : 0),
      remarked(program.remarks.size()) {
  const Dim3& size = launch.shape.block;
  threads.reserve(volume_of(size));
  for (std::uint32_t z = 0; z < size[2]; ++z) {
    for (std::uint32_t y = 0; y < size[1]; ++y) {
      for (std::uint32_t x = 0; x < size[0]; ++x) threads.push_back({x, y, z});
    }
  }
}

std::uint64_t Machine::garbage() {
  if (choices.garbage != Choices::Garbage::Random)
    return choices.garbage == Choices::Garbage::Ones ? ~std::uint64_t{0} : 0;
  random_ = random_ * 6364136223846793005 + 1442695040888963407;
  return random_ ^ random_ >> 32;
}

BlockId Machine::blocks_at_once() const {
  const auto shared_bytes = static_cast<std::uint32_t>(program.shared_bytes + launch.shape.shared_bytes);
  return gpu.multiprocessors *
         std::max(gpu.resident_blocks(static_cast<std::uint32_t>(threads.size()), shared_bytes), 1U);
}

}  // namespace tile_verify::ptx
