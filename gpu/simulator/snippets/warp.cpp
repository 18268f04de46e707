// The references follow the CUDA programming guide's warp functions, and the PTX manual's fragment layouts.
#include "host.hpp"

#include <algorithm>
#include <cmath>

namespace tile_verify::ptx::snippets {
namespace {

// In warp w, b is w % 32 and the width, c, is a power of two.
std::vector<Row> shuffle_rows() {
  return numbered_rows(std::size_t{32} * 32 * 6,
                       [](u64 i) { return Row{scrambled(i) & 0xFFFFFFFF, i / 32 % 32, u64{1} << i / 1024}; });
}

// Some warps agree, and some differ in one lane or in many.
std::vector<Row> vote_rows() {
  return numbered_rows(512, [](u64 i) {
    return Row{i < 32 ? 0 : i < 96 ? u64{i != 70} : scrambled(i) % 4 * 0x55555555};
  });
}

std::vector<Row> fragment_rows() {
  return numbered_rows(64, [](u64 i) { return Row{scrambled(i), scrambled(i + 64), scrambled(i + 128)}; });
}

template <class Test>
u64 lanes_where(R r, const Test& test) {
  u64 lanes = 0;
  for (u64 lane = 0; lane < 32; ++lane) lanes |= u64{test(r.of_lane(lane))} << lane;
  return lanes;
}

u64 ballot(R r) {
  return lanes_where(r, [](R other) { return other.a != 0; });
}

void add_together(Table& table, const std::string& body, std::vector<Type> types, std::vector<Row> (*rows)(),
                  Reference reference, int architecture = 80) {
  Snippet& snippet = table.add_body(body, std::move(types), reference, architecture);
  snippet.needs_whole_warps = true;
  snippet.own_rows = rows;
}

void add_shuffles(Table& table) {
  const auto add = [&](const std::string& mode, Type result, Reference reference) {
    add_together(table,
                 ".reg .b32 x; sub.u32 c, 32, c; shl.b32 c, c, 8; " +
                     std::string(mode == "up" ? "" : "or.b32 c, c, 31; ") + "shfl.sync." + mode +
                     (result == Pred ? ".b32 x|d" : ".b32 d") + ", a, b, c, -1;",
                 {result, B32, B32, B32}, shuffle_rows, reference);
  };
  add("idx", B32, [](R r) { return r.of_lane(r.lane / r.c * r.c + r.b % r.c).a; });
  add("up", B32, [](R r) { return r.lane % r.c >= r.b ? r.of_lane(r.lane - r.b).a : r.a; });
  add("down", B32, [](R r) { return r.lane % r.c + r.b < r.c ? r.of_lane(r.lane + r.b).a : r.a; });
  add("bfly", B32, [](R r) { return (r.lane ^ r.b) / r.c <= r.lane / r.c ? r.of_lane(r.lane ^ r.b).a : r.a; });
  add("down", Pred, [](R r) -> u64 { return r.lane % r.c + r.b < r.c; });
}

void add_votes(Table& table) {
  const auto add = [&](const std::string& body, Type result, Reference reference) {
    add_together(table, ".reg .pred p; setp.ne.u32 p, a, 0; " + body, {result, B32}, vote_rows, reference);
  };
  add("vote.sync.ballot.b32 d, p, -1;", B32, ballot);
  add("vote.sync.all.pred d, p, -1;", Pred, [](R r) -> u64 { return ballot(r) == 0xFFFFFFFF; });
  add("vote.sync.any.pred d, !p, -1;", Pred, [](R r) -> u64 { return ballot(r) != 0xFFFFFFFF; });
  add("vote.sync.uni.pred d, p, -1;", Pred, [](R r) -> u64 { return ballot(r) == 0 || ballot(r) == 0xFFFFFFFF; });
  add("and.b32 d, lane, 16; shl.b32 d, 0xFFFF, d; vote.sync.any.pred p, p, d; selp.b32 d, 1, 0, p;", B32,
      [](R r) -> u64 { return (ballot(r) >> (r.lane & 16) & 0xFFFF) != 0; });
  add("match.any.sync.b32 d, a, -1;", B32, [](R r) { return lanes_where(r, [&](R other) { return other.a == r.a; }); });
  add("mov.u32 d, %lanemask_le;", B32, [](R r) { return (u64{2} << r.lane) - 1; });
  add("mov.u32 d, %lanemask_gt;", B32, [](R r) { return ~u64{1} << r.lane; });
  add("redux.sync.add.u32 d, a, -1;", B32, [](R r) {
    u64 sum = 0;
    for (u64 lane = 0; lane < 32; ++lane) sum += r.of_lane(lane).a;
    return sum;
  });
  add("redux.sync.min.s32 d, a, -1;", B32, [](R r) -> u64 {
    return std::ranges::min(std::span(&r.of_lane(0), 32), {}, [](R other) { return as<s32>(other.a); }).a;
  });
}

// Lane i's a and b are 16 bytes of shared memory: row i % 8 of matrix i / 8.
u64 staged(R r, u64 matrix, u64 row, u64 column) {
  R owner = r.of_lane(8 * matrix + row);
  return (column < 4 ? owner.a : owner.b) >> 16 * (column % 4) & 0xFFFF;
}

void add_matrix_moves(Table& table) {
  const std::string stage =
      ".shared .align 16 .b8 tile[512]; .reg .b32 at, x<4>; mov.u32 at, tile; mad.lo.u32 at, lane, 16, at; ";
  const std::string load = stage + "st.shared.v2.b64 [at], {a, b}; bar.warp.sync -1; ldmatrix.sync.aligned.m8n8";
  add_together(table, load + ".x4.shared.b16 {x0, x1, x2, d}, [at];", {B32, B64, B64}, fragment_rows, [](R r) {
    return staged(r, 3, r.lane / 4, r.lane % 4 * 2) | staged(r, 3, r.lane / 4, r.lane % 4 * 2 + 1) << 16;
  });
  add_together(table, load + ".x2.trans.shared.b16 {x0, d}, [at];", {B32, B64, B64}, fragment_rows, [](R r) {
    return staged(r, 1, r.lane % 4 * 2, r.lane / 4) | staged(r, 1, r.lane % 4 * 2 + 1, r.lane / 4) << 16;
  });
  add_together(table, "movmatrix.sync.aligned.m8n8.trans.b16 d, a;", {B32, B32}, fragment_rows, [](R r) {
    const auto element = [&](u64 row, u64 column) {
      return r.of_lane(4 * row + column / 2).a >> column % 2 * 16 & 0xFFFF;
    };
    return element(r.lane % 4 * 2, r.lane / 4) | element(r.lane % 4 * 2 + 1, r.lane / 4) << 16;
  });
  add_together(
      table,
      stage +
          "mov.b64 {x0, x1}, a; mov.b64 {x2, x3}, b; stmatrix.sync.aligned.m8n8.x4.shared.b16 [at], {x0, x1, x2, x3}; "
          "bar.warp.sync -1; ld.shared.b32 d, [at+4];",
      {B32, B64, B64}, fragment_rows,
      [](R r) {
        R owner = r.of_lane(r.lane % 8 * 4 + 1);
        return (r.lane < 16 ? owner.a : owner.b) >> 32 * (r.lane / 8 % 2);
      },
      90);
}

// A is a and b, B is c, and C is 7. The result is D's last element in each lane: row g + 8, column 2t + 1.
template <u64 Bits, class Value>
double last_product(R r, const Value& value) {
  constexpr u64 kEach = 32 / Bits;
  double sum = 7;
  for (u64 k = 0; k < 8 * kEach; ++k) {
    const u64 t = k / kEach % 4;
    const bool is_far = k >= 4 * kEach;
    R row = r.of_lane(r.lane / 4 * 4 + t);
    R column = r.of_lane((r.lane % 4 * 2 + 1) * 4 + t);
    sum += value((is_far ? row.b : row.a) >> (32 + k % kEach * Bits)) *
           value(column.c >> ((is_far ? 32 : 0) + k % kEach * Bits));
  }
  return sum;
}

void add_products(Table& table) {
  const std::string operands = " {y0, y1, y2, d}, {x0, x1, x2, x3}, {x4, x5}, {z, z, z, z};";
  const std::string split = ".reg .b32 x<6>, y<3>, z; mov.b64 {x0, x1}, a; mov.b64 {x2, x3}, b; mov.b64 {x4, x5}, c; ";
  add_together(table, split + "mov.b32 z, 7; mma.sync.aligned.m16n8k32.row.col.s32.s8.s8.s32" + operands,
               {S32, B64, B64, B64}, fragment_rows, [](R r) {
                 return bits(static_cast<s32>(last_product<8>(r, [](u64 code) { return as<std::int8_t>(code); })));
               });
  // Quarters between 1 and 2, of either sign, so that no order of summing rounds.
  const auto quarters = [] {
    std::vector<Row> rows = fragment_rows();
    for (Row& row : rows) {
      for (u64* word : {&row.a, &row.b, &row.c}) *word = (*word & 0x8060'8060'8060'8060) | 0x3F80'3F80'3F80'3F80;
    }
    return rows;
  };
  add_together(table, split + "mov.f32 z, 7.0; mma.sync.aligned.m16n8k16.row.col.f32.bf16.bf16.f32" + operands,
               {F32, B64, B64, B64}, quarters, [](R r) {
                 return bits(static_cast<float>(last_product<16>(r, [](u64 code) { return as<float>(code << 16); })));
               });
}

}  // namespace

Snippets warp_snippets() {
  Table table;
  add_together(
      table, "redux.sync.max.abs.f32 d, a, -1;", {F32, F32}, fragment_rows,
      [](R r) {
        float most = 0;
        for (u64 lane = 0; lane < 32; ++lane) most = std::fmax(most, std::abs(as<float>(r.of_lane(lane).a)));
        return bits(most);
      },
      100);
  add_together(
      table, "redux.sync.min.NaN.f32 d, a, -1;", {F32, F32}, nullptr,
      [](R r) {
        float least = HUGE_VALF;
        for (u64 lane = 0; lane < 32; ++lane) {
          const auto value = as<float>(r.of_lane(lane).a);
          if (std::isnan(value) || value < least) least = value;
        }
        return bits(least);
      },
      100);
  add_shuffles(table);
  add_votes(table);
  add_matrix_moves(table);
  add_products(table);
  return table.snippets;
}

}  // namespace tile_verify::ptx::snippets
