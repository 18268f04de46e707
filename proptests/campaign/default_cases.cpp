#include "campaign/default_cases.hpp"

#include "generator/generate.hpp"
#include "kernels/tuned_cases.hpp"

namespace tile_verify {
namespace {

constexpr Index kTunedPeriod = 64;
constexpr Index kLongLaunchPeriod = 2000;  // Each costs as much as some hundreds of ordinary cases.
constexpr Index kFirstLongLaunch = 50;

Case draw_tuned(Choices& choose, Index turn) {
  const TunedKernel kernel = kTunedKernels[static_cast<std::size_t>(turn) % kTunedKernels.size()];
  const bool paged = kernel == TunedKernel::PagedFp8 || kernel == TunedKernel::PagedFp8Unpinned;
  const TunedSizes sizes{.rows = choose.between(1, paged ? 2 : 9),
                         .columns = choose.between(1, paged ? 35 : 9),
                         .heads = choose.between(1, 2)};
  return tuned_case(kernel, sizes, choose.bits());
}

// One cell for each worker of a level that spans the launch: a prime, the first fold, the last unfolded, and so on.
Case draw_long_launch(Choices& choose, Index turn) {
  constexpr std::array<Index, 5> kCubes{65537, 65536, 65535, 75968, 131071};
  const Index cubes = kCubes[static_cast<std::size_t>(turn) % kCubes.size()];
  Case c{.space = {{{"n", cubes}}}, .plane_width = 1};
  c.levels.push_back({.scope = choose.one_of({Scope::Plane, Scope::Unit}),
                      .cuts = {{.tile = 1, .reversed = choose.chance(30)}},
                      .launch = 1});
  const BufferId values = c.add_buffer({"values", RandomBytes{choose.bits() >> 40, cubes}});
  c.operand.values.codes = {values, Type::U8, {{AxisId{}, cubes, 1}}};
  return c;
}

}  // namespace

Case default_case(std::uint64_t seed, Index index) {
  Choices choose(seed, index);
  if (index % kLongLaunchPeriod == kFirstLongLaunch) return draw_long_launch(choose, index / kLongLaunchPeriod);
  if (index % kTunedPeriod == kTunedPeriod - 1) return draw_tuned(choose, index / kTunedPeriod);
  return generate_case(choose);
}

Case bulk_case(std::uint64_t seed, Index index) {
  for (Choices choose(seed, index);;) {
    Case c = generate_case(choose, {.paged = false});
    c.read.delivery = Delivery::Bulk;
    if (c.read.width * bits_of(c.operand.values.codes.type) >= 128) return c;
  }
}

}  // namespace tile_verify
