#include <rapidcheck/catch.h>
#include <catch2/catch.hpp>
#include <tile_verify/refusal.hpp>

#include "serves.hpp"

using namespace tile_verify;
using namespace tile_verify::model;

namespace {

constexpr AxisId K{0}, N{1};
using Labels = std::vector<AxisId>;
using Pieces = std::vector<Piece>;
using Widths = std::vector<Index>;

std::optional<Misfit> misfit(const Geometry& geometry, const Labels& labels, const Pieces& tile) {
  return misfit_of(geometry.labelled(labels), tile);
}

Widths widths_served(const std::vector<StoredDim>& dims, const Labels& labels = {K, N}) {
  Widths served;
  for (Index width : {1, 2, 3, 4, 8, 16, 32}) {
    if (!misfit({dims}, labels, {{labels.back(), width}})) served.push_back(width);
  }
  return served;
}

}  // namespace

TEST_CASE("row-major strides are the products of the later extents") {
  CHECK(Geometry::row_major(Widths{2, 3, 4}).dims == std::vector<StoredDim>{{2, 12}, {3, 4}, {4, 1}});
}

TEST_CASE("stride order sorts the labelled dims, and leaves batch dims put") {
  using Dims = std::vector<LabelledDim>;
  CHECK(Geometry{{{4096, 1}, {6144, 4096}}}.in_stride_order(Labels{K, N}) == Dims{{6144, 4096, N}, {4096, 1, K}});
  CHECK(Geometry{{{8, 0}, {4096, 1}, {6144, 4096}}}.in_stride_order(Labels{K, N}) ==
        Dims{{8, 0}, {6144, 4096, N}, {4096, 1, K}});
  CHECK(Geometry{{{8, 1}, {1, 1}}}.in_stride_order(Labels{K, N}) == Dims{{1, 1, N}, {8, 1, K}});
}

TEST_CASE("the widths that untiled geometries serve") {
  const Widths powers{1, 2, 4, 8, 16, 32};
  CHECK(widths_served({{64, 128}, {128, 1}}) == powers);
  CHECK(widths_served({{3, 0}, {64, 128}, {128, 1}}) == powers);
  CHECK(widths_served({{1, 5}, {64, 128}, {128, 1}}) == powers);
  CHECK(widths_served({{2, 4096}, {32, 1}}) == powers);
  CHECK(widths_served({{4, 2048}, {4, 512}, {16, 32}, {32, 1}}, {K, N, K, N}) == powers);
  CHECK(widths_served({{64, 136}, {128, 1}}) == Widths{1, 2, 4, 8});
  CHECK(widths_served({{1, 1}, {8, 1}}) == Widths{1, 2, 4, 8});
  CHECK(widths_served({{64, 130}, {130, 1}}) == Widths{1, 2});
  CHECK(widths_served({{6, 1}}, {N}) == Widths{1, 2, 3});
  CHECK(widths_served({{64, 1}, {128, 64}}) == Widths{1});
}

TEST_CASE("a tiled geometry serves only its own tiles") {
  const Geometry geometry = Geometry::tiled(Pieces{{N, 4}, {N, 8}, {K, 32}}, Labels{N, K}, Pieces{{K, 64}, {N, 64}});
  const Labels labels = geometry.labels(Labels{K, N});
  CHECK(geometry.dims == std::vector<StoredDim>{{2, 2048}, {2, 1024}, {32, 32}, {8, 4}, {4, 1}});
  CHECK(labels == Labels{K, N, K, N, N});
  CHECK_FALSE(misfit(geometry, labels, {{N, 4}}));
  CHECK_FALSE(misfit(geometry, labels, {{N, 32}, {K, 32}}));
  CHECK(misfit(geometry, labels, {{N, 2}}) == Misfit{MisfitKind::Overshoots, 4});
  CHECK(misfit(geometry, labels, {{N, 8}}) == Misfit{MisfitKind::Overshoots, 8});
  CHECK(Geometry::tiled(Pieces{{N, 16}, {K, 32}}, Labels{K, N}, Pieces{{K, 128}, {N, 64}}).dims ==
        std::vector<StoredDim>{{4, 512}, {4, 2048}, {32, 16}, {16, 1}});
}

TEST_CASE("each misfit names what is at fault") {
  using enum MisfitKind;
  CHECK(misfit({}, {}, {{N, 2}}) == Misfit{NoDims});
  CHECK(misfit({{{2, 1}, {4, 2}}, {2}}, {N, N}, {{N, 2}}) == Misfit{NotPartitioned, 2});
  CHECK(misfit({{{2, 1}}}, {N}, {{N, 8}}) == Misfit{RunsOut, 4});
  CHECK(misfit({{{64, 1}, {128, 64}}}, {K, N}, {{N, 2}}) == Misfit{Interleaved, 64});
  CHECK(misfit({{{8, 2}}}, {N}, {{N, 2}}) == Misfit{InnermostStrided, 2});
  CHECK(misfit({{{4, 6}, {4, 1}}}, {K, N}, {{N, 4}, {K, 2}}) == Misfit{Gap, 6});
  CHECK(misfit({{{64, 136}, {128, 1}}}, {K, N}, {{N, 16}}) == Misfit{StrideInsideLine, 136});
}

TEST_CASE("a tiled batch dim, too few dims and a remainder are refused") {
  CHECK_THROWS_AS((Geometry{{{2, 8}, {4, 2}, {2, 1}}, {2, 1}}.labels(Labels{N})), Refused);
  CHECK_THROWS_AS((Geometry{{{4, 1}}}.labels(Labels{K, N})), Refused);
  CHECK_THROWS_AS(Geometry::tiled(Pieces{{N, 3}}, Labels{N}, Pieces{{N, 64}}), Refused);
}

TEST_CASE("an untiled buffer serves a width exactly when its last dim is dense and all else is a multiple") {
  rc::prop("serves", [] {
    const Index width = *rc::gen::element<Index>(2, 3, 4, 8);
    const auto near_multiple = [&](Index least) {
      return width * *rc::gen::inRange<Index>(least, least + 6) + *rc::gen::element<Index>(0, 0, 0, 0, 1);
    };
    const StoredDim last{near_multiple(1), *rc::gen::element<Index>(1, 1, 1, 2)};
    Geometry geometry;
    Labels labels;
    bool multiples = last.stride == 1 && last.extent % width == 0;
    for (int i = *rc::gen::inRange(0, 4); i > 0; --i) {
      const StoredDim dim{*rc::gen::inRange<Index>(1, 5), *rc::gen::element(0, 1, 1, 1) == 0 ? 0 : near_multiple(2)};
      multiples = multiples && (dim.extent == 1 || dim.stride % width == 0);
      geometry.dims.push_back(dim);
      labels.push_back(static_cast<AxisId>(i));
    }
    geometry.dims.push_back(last);
    labels.push_back(K);
    RC_ASSERT(!misfit(geometry, labels, {{K, width}}) == multiples);
  });
}
