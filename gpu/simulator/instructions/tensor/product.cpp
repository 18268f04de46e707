#include "instructions/tensor/product.hpp"

#include "instructions/tensor/fragments.hpp"

#include <charconv>

namespace tile_verify::ptx::tensor {
namespace {

// One product's operands.
class Multiplication {
 public:
  Multiplication(Warp& warp, const Op& op)
      : warp_(warp),
        op_(op),
        product_(std::bit_cast<Product>(op.immediate)),
        b_(op.sources().subspan(product_.a_registers())),
        c_(b_.subspan(product_.b_registers())),
        metadata_(c_.subspan(product_.accumulator_registers(op.mode.source_type))),
        scales_(metadata_.subspan(product_.sparsity == Sparsity::Dense ? 0 : 2)),
        how_(warp_summation(warp.machine.gpu.architecture, {product_.a, product_.bits}, op.mode.type)) {}

  void run() {
    // No result is written before every source is read, since they may be the same registers.
    std::array<Accumulator, 4> blocks;
    for (std::size_t across = 0; across < product_.column_blocks; ++across) {
      columns_.read(warp_, b_.subspan(across * product_.pieces), 1, product_.pieces, {product_.b, product_.bits});
      if (product_.scales != 0) read_scales(columns_, column_scales_, scales_.subspan(3), 1, 0);
      for (std::size_t down = 0; down < product_.row_blocks; ++down) {
        const std::size_t block = across * product_.row_blocks + down;
        blocks[block].read(warp_, c_.subspan(block * Accumulator::registers_of(op_.mode.source_type)),
                           op_.mode.source_type);
        add_block(blocks[block], static_cast<int>(down));
      }
    }
    for (std::size_t block = 0; block < std::size_t{product_.row_blocks} * product_.column_blocks; ++block) {
      blocks[block].write(warp_, op_.results().subspan(block * Accumulator::registers_of(op_.mode.type)), op_.mode.type,
                          op_.mode.satfinite);
    }
  }

 private:
  void add_block(Accumulator& block, int down) {
    rows_.read(warp_, op_.sources().subspan(down), product_.row_blocks, product_.a_pieces(),
               {product_.a, product_.bits});
    if (product_.scales != 0) read_scales(rows_, row_scales_, scales_, 2, down);
    for (int row = 0; row < kLines; ++row) {
      const Factor& columns = product_.sparsity == Sparsity::Dense ? columns_ : columns_that_meet(row, down);
      Row& sums = block.sums[row];
      if (product_.counts_differences) {
        for (int k = 0; k < rows_.depth; ++k) {
          for (int j = 0; j < kLines; ++j) sums[j] += rows_.values[k][row] != columns.values[k][j] ? 1 : 0;
        }
      } else if (product_.a == Type::E2M1 && product_.bits == 4) {
        accumulate_groups(sums, rows_, row_scales_, row, columns, column_scales_);
      } else {
        accumulate(sums, rows_, row, columns, how_);
      }
      block.inherit(warp_, row, rows_, columns);
    }
  }

  // `operands` are the word, the byte and the thread. In each four lanes, `threads` of them hold scales.
  void read_scales(Factor& factor, Panel& by_group, std::span<const Slot> operands, int threads, int down) {
    LineScales scales{product_.scales, product_.has_e4m3_scales};
    for (int line = 0; line < kLines; ++line) {
      const int leader = 4 * line;
      warp_.use(operands[1], lane_bit(leader), Use::Address, op_);
      warp_.use(operands[2], lane_bit(leader), Use::Address, op_);
      const int lane = leader + static_cast<int>((warp_[operands[2]][leader] * threads + down) % 4);
      const u64 shift = warp_[operands[1]][leader] % 4 * 8;
      const Taint taint = warp_.taint(operands[0], lane);
      scales.words[line] = static_cast<u32>(warp_[operands[0]][lane]) >> shift;
      scales.taints[line] = {taint.bits >> shift, taint.origin};
    }
    factor.apply(scales, {product_.a, product_.bits}, by_group);
  }

  // The elements of B that a sparse row's metadata picks. An index picks one of four halves of a word, or of four
  // bytes.
  const Factor& columns_that_meet(int row, int down) {
    const int unit = product_.bits >= 16 ? 16 : 8;
    const int threads = product_.a_pieces() * 16 / unit;
    const int first_thread = static_cast<int>(warp_[metadata_[1]][0] * threads % 4);
    picked_.depth = rows_.depth;
    picked_.is_finite = columns_.is_finite;
    picked_.is_suspect = false;
    for (int k = 0; k < rows_.depth; ++k) {
      const int n = k * product_.bits / unit;
      const int lane = 4 * row + first_thread + (unit == 16 ? n / 8 : n / 16 * 2 + down);
      const int position = unit == 16 ? 16 * down + n % 8 / 2 * 4 : n % 16 / 2 * 4;
      const auto pair = static_cast<int>(warp_[metadata_[0]][lane] >> position & 15);
      const int from = ((n / 2 * 4 + (pair >> n % 2 * 2 & 3)) * unit + k * product_.bits % unit) / product_.bits;
      picked_.values[k] = columns_.values[from];
      picked_.exponents[k] = columns_.exponents[from];
      const Taint taint = warp_.taint(metadata_[0], lane);
      const Origin unknown = (taint.bits >> position & 15) != 0 ? taint.origin : origin_of_metadata(pair, lane);
      for (int j = 0; j < kLines && (unknown != Origin::None || columns_.is_suspect); ++j) {
        picked_.suspect(k, j, unknown != Origin::None ? unknown : columns_.origins[from][j]);
      }
    }
    return picked_;
  }

  Origin origin_of_metadata(int pair, int lane) {
    const bool is_valid = product_.bits == 32                      ? pair == 0b0100 || pair == 0b1110
                          : product_.sparsity == Sparsity::Ordered ? pair % 4 < pair / 4
                                                                   : pair % 4 != pair / 4;
    if (is_valid) return Origin::None;
    return warp_.machine.findings.suspect(FaultKind::UninitializedRead, warp_.actor(lane, op_), {},
                                          "invalid sparsity metadata has no defined result");
  }

  Warp& warp_;
  const Op& op_;
  Product product_;
  std::span<const Slot> b_;
  std::span<const Slot> c_;
  std::span<const Slot> metadata_;
  std::span<const Slot> scales_;
  Summation how_;
  Factor rows_;
  Factor columns_;
  Factor picked_;
  Panel row_scales_;
  Panel column_scales_;
};

void multiply(Warp& warp, const Op& op, Mask lanes) {
  matrix::require_whole_warp(warp, op, lanes);
  Multiplication(warp, op).run();
}

std::optional<MatrixShape> shape_named(std::string_view name) {
  MatrixShape shape;
  const char* at = name.data();
  const char* const end = at + name.size();
  for (const auto& [letter, extent] : {std::pair{'m', &shape.m}, {'n', &shape.n}, {'k', &shape.k}}) {
    if (at == end || *at != letter) return std::nullopt;
    at = std::from_chars(at + 1, end, *extent).ptr;
    if (*extent < 1 || *extent > kDeepest) return std::nullopt;
  }
  return at == end ? std::optional(shape) : std::nullopt;
}

std::optional<Coding> coding_named(std::string_view name) {
  if (name == "s4" || name == "u4") return Coding{name == "s4" ? Type::S8 : Type::U8, 4};
  if (name == "b1") return Coding{Type::U8, 1};
  const std::optional<Type> type = type_named(name);
  return type ? std::optional(Coding{*type, static_cast<u8>(bits_of(*type))}) : std::nullopt;
}

}  // namespace

MatrixShape take_shape(Instruction& in) {
  const auto name = in.take_matching([](std::string_view each) { return shape_named(each).has_value(); });
  in.require(name.has_value());
  return *shape_named(*name);
}

Coding take_coding(Instruction& in) {
  const auto name = in.take_matching([](std::string_view each) { return coding_named(each).has_value(); });
  in.require(name.has_value());
  return *coding_named(*name);
}

Product product_of(Instruction& in, MatrixShape shape, Coding a, Coding b, Type result) {
  using enum Type;
  const auto fits_result = [&](Coding factor) {
    if (result == S32) return factor.type == S8 || factor.type == U8;
    if (result == F64) return factor.type == F64;
    return (result == F16 || result == F32) && is_float(factor.type) && factor.type != F32 && factor.type != F64 &&
           factor.type != UE8M0;
  };
  const int piece = 4 * std::max<int>(a.bits, 32);  // The bits of a line that one register holds.
  in.require(fits_result(a) && fits_result(b) && a.bits == b.bits && shape.k * a.bits % piece == 0);
  in.require(shape.m % kLines == 0 && shape.n % kLines == 0 && shape.m * shape.n <= 4 * kLines * kLines);
  Product product{.a = a.type, .b = b.type, .bits = a.bits, .pieces = static_cast<u8>(shape.k * a.bits / piece)};
  product.row_blocks = shape.m / kLines;
  product.column_blocks = shape.n / kLines;
  if (a.bits == 1) {
    product.counts_differences = in.require_one_of({"and", "xor"}) == 1;
    in.require(in.take("popc"));
  }
  return product;
}

void emit_product(Instruction& in, const Product& product, const Slots& sources, Mode mode) {
  in.require(!mode.satfinite || mode.type == Type::S32);
  in.require(mode.source_type == mode.type || (mode.type == Type::F16 && mode.source_type == Type::F32) ||
             (mode.type == Type::F32 && mode.source_type == Type::F16));
  if (mode.type != Type::S32 && mode.type != Type::F64) in.remark(Remark::Kind::Approximate);
  const Slots results = in.results(0, product.accumulator_registers(mode.type));
  in.collective(multiply, results, sources, in.constant(kAllLanes), mode).immediate = std::bit_cast<s64>(product);
}

}  // namespace tile_verify::ptx::tensor
