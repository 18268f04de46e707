// wmma. PTX does not say how its fragments lie in registers; here they lie as mma's do. Loads and stores become plain
// ones.
#include "instructions/tensor/product.hpp"
#include "machine/warp.hpp"

#include <fmt/format.h>

namespace tile_verify::ptx {
namespace tensor {
namespace {

constexpr int kRowAlignment = 16;      // In bytes.
constexpr int kRegistersOfHalves = 8;  // An f16 factor repeats itself to fill them.

enum Role : u8 { kA, kB, kC, kD };

// Its sources are the address and the stride, and `variant` is the bits of an element.
void check_rows(Warp& warp, const Op& op, Mask lanes) {
  matrix::require_whole_warp(warp, op, lanes);
  const u64 address = warp[op.source(0)][0] + op.immediate;
  const u64 stride = u64{static_cast<u32>(warp[op.source(1)][0])} * op.mode.variant / 8;
  if (address % kRowAlignment == 0 && stride % kRowAlignment == 0) return;
  warp.machine.findings.end_launch(
      FaultKind::Misaligned, warp.actor(0, op),
      fmt::format("its rows must start at multiples of {} bytes, but the first is {} past one and they are {} apart",
                  kRowAlignment, address % kRowAlignment, stride));
}

u64 quotient_of_product(u32 a, u32 b, u32 divisor) { return u64{a} * b / divisor; }
u64 lane_offset(u32 lane, u64 line_step, u64 quarter_step) { return lane / 4 * line_step + lane % 4 * quarter_step; }
u64 stepped(u64 address, u64 step, u64 count) { return address + step * count; }

// A matrix in memory, as lines (rows, but for B's columns) of which each lane takes a quarter of every piece.
class Tile {
 public:
  Tile(Instruction& in, std::size_t operand, bool is_along_lines, int extent, int bits, int each)
      : in_(in), bits_(bits), is_along_lines_(is_along_lines) {
    const Address address = in.address(operand, in.take_space());
    space_ = address.space == StateSpace::Shared ? ".shared" : address.space == StateSpace::Global ? ".global" : "";
    in.require(!space_.empty() || address.space == StateSpace::Generic);
    in.require(is_along_lines || bits >= 8);
    const Slot stride = in.operand_count() == 3 ? in.source(2, Type::U32) : in.constant(extent);
    in.collective(check_rows, {}, {address.base, stride}, in.constant(kAllLanes), {.variant = static_cast<u8>(bits)})
        .immediate = address.offset;
    stride_ = in.compute(rule<quotient_of_product>(), in.temporary(64), {stride, in.constant(bits), in.constant(8)});
    const Slot quarter = is_along_lines ? in.constant(each * bits / 8) : step(kZero, each);
    const Slot mine =
        in.compute(rule<lane_offset>(), in.temporary(64),
                   {special_register(in, "%laneid"), is_along_lines ? stride_ : in.constant(bits / 8), quarter});
    start_ = sum_of(in, sum_of(in, address.base, in.constant(address.offset)), mine);
  }

  // The lane's own value of `bits` bits, that far from its first.
  void load(Slot into, int line, int along, int bits) {
    in_.lower_to(fmt::format("ld{}.b{}", space_, bits), {{{register_term(into)}}, place(line, along)});
  }
  void store(Slot value, int line, int along, int bits) {
    in_.lower_to(fmt::format("st{}.b{}", space_, bits), {place(line, along), {{register_term(value)}}});
  }

  void load_word(Slot word, int line, int along, int each) {
    if (is_along_lines_ || each == 1) return load(word, line, along, each * bits_);
    Slot low = kZero;
    for (int i = 0; i < each; ++i) {
      const Slot element = in_.temporary(bits_);
      load(element, line, along + i, bits_);
      low = joined(in_, in_.temporary(32), low, element, i * bits_);
    }
    copy_to(in_, word, low);
  }

 private:
  Slot step(Slot from, int strides) {
    return in_.compute(rule<stepped>(), in_.temporary(in_.builder().width_of(from)),
                       {from, stride_, in_.constant(strides)});
  }

  Operand place(int line, int along) {
    Term term = register_term(step(start_, is_along_lines_ ? line : along));
    term.displacement = (is_along_lines_ ? along : line) * bits_ / 8;
    return {.terms = {term}, .is_address = true};
  }

  Instruction& in_;
  int bits_;
  bool is_along_lines_;
  std::string_view space_;
  Slot stride_{};  // In bytes.
  Slot start_{};
};

void load_factor(Instruction& in, MatrixShape shape, Coding coding, bool is_a, bool is_row_major) {
  const int lines = is_a ? shape.m : shape.n;
  const int each = std::max(32 / coding.bits, 1);
  const int blocks = lines / kLines;
  const int pieces = shape.k / (4 * each);
  in.require(blocks > 0 && pieces > 0 && (coding.type != Type::F16 || blocks * pieces <= kRegistersOfHalves));
  const Slots results = in.results(0, coding.type == Type::F16 ? kRegistersOfHalves : blocks * pieces);
  Tile tile(in, 1, is_a == is_row_major, is_a == is_row_major ? shape.k : lines, coding.bits, each);
  for (int r = 0; r < blocks * pieces; ++r) {
    tile.load_word(results[r], kLines * (is_a ? r % blocks : r / pieces), 4 * each * (is_a ? r / blocks : r % pieces),
                   each);
  }
  for (int r = blocks * pieces; r < std::ssize(results); ++r) copy_to(in, results[r], results[r - blocks * pieces]);
}

void move_accumulator(Instruction& in, MatrixShape shape, Coding coding, bool loads, bool is_row_major) {
  const int row_blocks = shape.m / kLines;
  const int blocks = row_blocks * (shape.n / kLines);
  const bool is_packed = coding.bits == 16;
  in.require(coding.bits >= 16 && blocks > 0);
  const std::size_t count = is_packed ? blocks : 2 * blocks;
  const Slots slots = loads ? in.results(0, count) : in.sources(1, coding.type, count);
  Tile tile(in, loads ? 1 : 0, is_row_major, is_row_major ? shape.n : shape.m, coding.bits, 2);
  for (int block = 0; block < blocks; ++block) {
    const int row = kLines * (block % row_blocks);
    const int column = kLines * (block / row_blocks);
    if (loads && is_packed) tile.load_word(slots[block], row, column, 2);
    for (int i = 0; i < 2 && !(loads && is_packed); ++i) {
      const Slot slot = is_packed ? field_of(in, in.temporary(16), slots[block], 16 * i, 16) : slots[2 * block + i];
      loads ? tile.load(slot, row, column + i, coding.bits) : tile.store(slot, row, column + i, coding.bits);
    }
  }
}

void decode_fragment_product(Instruction& in, MatrixShape shape) {
  using enum Type;
  in.require_one_of({"row", "col"});
  in.require_one_of({"row", "col"});
  in.expect_operands(4);
  Mode mode{.type = in.take_type(), .satfinite = in.take("satfinite")};
  // With f16 factors, only D's and C's types are named.
  Coding a = take_coding(in);
  Coding b;
  if (a.type == F16 || a.type == F32) {
    mode.source_type = std::exchange(a, b).type;
  } else {
    b = take_coding(in);
    mode.source_type = in.take_type();
  }
  if (mode.type == F64) in.take("rn");
  const Product product = product_of(in, shape, a, b, mode.type);
  Slots sources;
  for (const int operand : {1, 2}) {
    const int used = operand == 1 ? product.a_registers() : product.b_registers();
    const Slots all = in.sources(operand, a.type, a.type == F16 ? std::max(kRegistersOfHalves, used) : used);
    sources.insert(sources.end(), all.begin(), all.begin() + used);
  }
  const Slots c = in.sources(3, mode.source_type, product.accumulator_registers(mode.source_type));
  sources.insert(sources.end(), c.begin(), c.end());
  emit_product(in, product, sources, mode);
}

void decode_wmma(Instruction& in) {
  in.require(in.take("sync") && in.take("aligned"));
  const MatrixShape shape = take_shape(in);
  if (in.take("mma")) return decode_fragment_product(in, shape);
  const u8 role = in.require_one_of({"a", "b", "c", "d"});
  in.require(in.take(role == kD ? "store" : "load"));
  const bool is_row_major = in.require_one_of({"col", "row"}) == 1;
  const Coding coding = take_coding(in);
  if (in.operand_count() != 3) in.expect_operands(2);
  if (role == kA || role == kB) return load_factor(in, shape, coding, role == kA, is_row_major);
  move_accumulator(in, shape, coding, role == kC, is_row_major);
}

constexpr Mnemonic kWmmaMnemonics[] = {{"wmma", decode_wmma}};

}  // namespace
}  // namespace tensor

std::span<const Mnemonic> wmma_mnemonics() { return tensor::kWmmaMnemonics; }

}  // namespace tile_verify::ptx
