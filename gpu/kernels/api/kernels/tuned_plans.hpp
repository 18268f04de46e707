// The plans that are compiled as constants. tuned_cases.cpp says the same of each as a case.
#pragma once

#include <tile_verify/device/plan_builder.hpp>

namespace tile_verify::kernels {

using device::Index;

namespace paged_fp8 {

enum Axis : std::uint8_t { B, S, H, D };
enum Buffer : std::uint8_t { Pool, Scale, Lengths, Table };
enum RunTime : std::uint8_t { Sequences, Positions, Heads, Pages, Columns };
inline constexpr Index kPage = 16;
inline constexpr Index kHead = 128;
inline constexpr Index kPlaneTile = 4 * kPage;
inline constexpr Index kCubeTile = 4 * kPlaneTile;

// A plane pins four pages, and moves four positions of one head at a time.
constexpr device::Plan plan(bool pinned) {
  using namespace device;
  const Size heads = run_time(Heads);
  PlanBuilder b({run_time(Sequences), run_time(Positions), heads, kHead});
  b.level({.scope = device::Scope::Cube, .cuts = {{H, 1}, {S, kCubeTile}, {B, 1}}});
  b.level({.scope = device::Scope::Plane, .cuts = {{S, kPlaneTile}}});
  b.operand(
      {.codes =
           {Pool,
            kE4M3,
            {{B, run_time(Pages), heads * kPage * kHead}, {S, kPage, heads * kHead}, {H, heads, kHead}, {D, kHead, 1}}},
       .scales = {b.side({.codes = {Scale, kF32}})}});
  b.window({.axis = S, .until = b.index({Lengths, kI32, {{B, run_time(Sequences), 1}}})});
  if (!pinned) b.window({.axis = B, .clamp = true});
  b.paging({B, S, {Table, kI32, {{B, run_time(Sequences), run_time(Columns)}, {S, run_time(Columns), 1}}}});
  b.read({.width = 16});
  b.output(device::OutputType::BF16);
  return b.finish();
}

}  // namespace paged_fp8

namespace weights {

enum Axis : std::uint8_t { N, K };
enum RunTime : std::uint8_t { Rows, Groups };
inline constexpr Index kInt4Group = 128;
inline constexpr Index kNvfp4Group = 16;
inline constexpr Index kRowTile = 1024;
inline constexpr Index kPlaneRows = 4;
inline constexpr Index kCubeRows = 16;

constexpr device::PlanBuilder to_f16(Index group) {
  device::PlanBuilder b({device::run_time(Rows), device::run_time(Groups) * group});
  b.level({.scope = device::Scope::Cube, .cuts = {{.axis = N, .tile = kCubeRows}, {.axis = K, .tile = kRowTile}}});
  b.level({.scope = device::Scope::Plane, .cuts = {{N, kPlaneRows}}});
  b.output(device::OutputType::F16);
  return b;
}

constexpr device::Tensor codes(device::Element element, Index group) {
  const device::Size columns = device::run_time(Groups) * group;
  return {0, element, {{N, device::run_time(Rows), columns}, {K, columns, 1}}};
}

constexpr device::Tensor one_a_group(int buffer, device::Element element, Index group) {
  const device::Size groups = device::run_time(Groups);
  return {buffer, element, {{N, device::run_time(Rows), groups}, {K, groups, 1}, {K, group, 0}}};
}

constexpr device::Plan int4() {
  device::PlanBuilder b = to_f16(kInt4Group);
  b.operand({.codes = codes(device::kU4, kInt4Group),
             .zero = b.side({.codes = one_a_group(1, device::kU4, kInt4Group)}),
             .scales = {b.side({.codes = one_a_group(2, device::kF16, kInt4Group)})}});
  b.read({.width = 32});
  return b.finish();
}

// A line lies under one scale, so it is 8 bytes here.
constexpr device::Plan nvfp4() {
  device::PlanBuilder b = to_f16(kNvfp4Group);
  const device::Side global = b.side({.codes = {2, device::kF32}});
  b.operand({.codes = codes(device::kE2M1, kNvfp4Group),
             .scales = {b.side({.codes = one_a_group(1, device::kE4M3, kNvfp4Group), .divisor = global})}});
  b.read({.width = 16});
  return b.finish();
}

}  // namespace weights

inline constexpr device::Plan kPagedFp8Plan = paged_fp8::plan(true);
inline constexpr device::Plan kPagedFp8UnpinnedPlan = paged_fp8::plan(false);
inline constexpr device::Plan kInt4Plan = weights::int4();
inline constexpr device::Plan kNvfp4Plan = weights::nvfp4();

}  // namespace tile_verify::kernels
