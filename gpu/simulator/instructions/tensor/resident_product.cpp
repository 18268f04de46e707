// tcgen05.mma: one thread's dense product, whose accumulator stays in tensor memory.
#include "instructions/tensor/tcgen05.hpp"

#include <fmt/format.h>

namespace tile_verify::ptx::tensor {
namespace {

// It is an operation's `variant`.
enum ResidentKind : u8 { kHalves, kTf32, kBytes, kIntegers, kScaledBytes, kMxNibbles, kNvNibbles };
enum ResidentSource : u8 { kSums, kFactorA, kFactorB, kDescription, kAddsSums, kScalesOfA, kScalesOfB };

// What the manual's "Instruction descriptor" says.
struct Description {
  u8 kind = kHalves;
  u32 bits = 0;

  u32 field(int position, int width) const { return static_cast<u32>(bits >> position & low_bits(width)); }
  bool is_scaled() const { return kind >= kScaledBytes; }
  u32 rows() const { return is_scaled() ? field(27, 2) << 7 : field(24, 5) << 4; }
  u32 columns() const { return field(17, 6) << 3; }
  Type result() const {
    return is_scaled() ? Type::F32 : std::array{Type::F16, Type::F32, Type::S32, Type::Pred}[field(4, 2)];
  }

  // None for one that is invalid, or padded in shared memory.
  std::optional<Coding> coding(int operand) const {
    const u32 code = field(7 + 3 * operand, 3);
    if (kind == kTf32) return code == 2 ? std::optional(Coding{Type::TF32, 32}) : std::nullopt;
    if (kind >= kMxNibbles) return code == 1 ? std::optional(Coding{Type::E2M1, 4}) : std::nullopt;
    if (code > 1) return std::nullopt;
    if (kind == kHalves) return Coding{code == 0 ? Type::F16 : Type::BF16, 16};
    return kind == kIntegers ? Coding{code == 0 ? Type::U8 : Type::S8, 8}
                             : Coding{code == 0 ? Type::E4M3 : Type::E5M2, 8};
  }

  bool is_implemented() const {
    const bool has_its_result = kind == kIntegers ? result() == Type::S32 : is_float(result());
    return coding(0) && coding(1) && has_its_result && field(2, 1) == 0 && field(31, 1) == 0 &&
           (rows() == 64 || rows() == 128) && columns() >= 8 && columns() <= 256 &&
           (kind < kMxNibbles || field(15, 2) == 0);
  }
};

// `immediate` is the scales of a line, and the mode's space says whether A is in shared memory.
class ResidentProduct {
 public:
  ResidentProduct(Warp& warp, const Op& op, int lane)
      : warp_(warp), op_(op), lane_(lane), what_{op.mode.variant, static_cast<u32>(operand(kDescription))} {
    if (what_.is_implemented()) return;
    throw Unsupported(fmt::format("the instruction descriptor {:#x} is not implemented ({})", what_.bits,
                                  warp.machine.program.describe(op.site)));
  }

  void run() {
    std::vector<Lines> rows(what_.rows() / kLines);
    for (u32 down = 0; down < rows.size(); ++down) read_lines(0, down * kLines, rows[down]);
    const Summation how = warp_summation(100, *what_.coding(0), what_.result());
    Lines columns;
    for (u32 column = 0; column < what_.columns(); column += kLines) {
      read_lines(1, column, columns);
      for (u32 down = 0; down < rows.size(); ++down) {
        const TensorAddress corner = TensorAddress::of(operand(kSums)) + TensorAddress{lane_of(down * kLines), column};
        Accumulator block;
        if ((operand(kAddsSums) & 1) != 0) load(block, corner);
        for (int row = 0; row < kLines; ++row) {
          if (what_.kind >= kMxNibbles) {
            accumulate_groups(block.sums[row], rows[down].factor, rows[down].scales, row, columns.factor,
                              columns.scales);
          } else {
            accumulate(block.sums[row], rows[down].factor, row, columns.factor, how);
          }
          block.inherit(warp_, row, rows[down].factor, columns.factor);
        }
        store(block, corner);
      }
    }
  }

 private:
  struct Lines {
    Factor factor;
    Panel scales;
  };

  u64 operand(int source) const { return warp_[op_.source(source)][lane_]; }
  // Of 64 rows, each quarter of the lanes holds 16.
  u32 lane_of(u32 row) const { return what_.rows() == 64 ? row / 16 * 32 + row % 16 : row; }

  void read_lines(int which, u32 first, Lines& into) {
    const Coding coding = *what_.coding(which);
    if (which == 1 || op_.mode.space == StateSpace::Shared) {
      SharedMatrix matrix = fifth_generation_matrix(warp_, op_, operand(kFactorA + which));
      matrix.is_transposed = what_.field(15 + which, 1) != 0;
      matrix.read(warp_, actor_, agent_, first, coding, into.factor);
    } else {
      read_resident(TensorAddress::of(operand(kFactorA)) + TensorAddress{lane_of(first), 0}, coding, into.factor);
    }
    if (what_.field(13 + which, 1) != 0) into.factor.negate();
    if (!what_.is_scaled()) return;
    // A line's scales are bytes of one word. Each 32 lines take a column.
    const u32 first_byte = what_.field(which == 0 ? 29 : 4, 2);
    LineScales scales{.count = static_cast<int>(op_.immediate), .are_e4m3 = what_.field(23, 1) == 0};
    for (u32 line = first; line < first + kLines; ++line) {
      const TensorAddress at =
          TensorAddress::of(operand(kScalesOfA + which)) + TensorAddress{which == 0 ? line : line % 32, line / 32};
      const TensorMemory::Word word = memory_.read(warp_, actor_, agent_, at);
      scales.words[line - first] = word.bits >> 8 * first_byte;
      scales.taints[line - first] = {word.taint.bits >> 8 * first_byte, word.taint.origin};
    }
    into.factor.apply(scales, coding, into.scales);
  }

  void read_resident(TensorAddress corner, Coding coding, Factor& into) {
    constexpr u32 kWords = 8;
    const u32 each = 32 / coding.bits;
    AlongK<u32> codes;
    into.depth = static_cast<int>(kWords * each);
    into.is_suspect = false;
    for (u32 i = 0; i < kLines * kWords; ++i) {
      const TensorMemory::Word word =
          memory_.read(warp_, actor_, agent_, corner + TensorAddress{i / kWords, i % kWords});
      for (u32 part = 0; part < each; ++part) {
        const auto [k, line] = std::pair<int, int>{i % kWords * each + part, i / kWords};
        codes[k][line] = word.bits >> part * coding.bits;
        if ((word.taint.bits >> part * coding.bits & low_bits(coding.bits)) != 0)
          into.suspect(k, line, word.taint.origin);
      }
    }
    into.decode(codes, into.depth, coding);
  }

  void load(Accumulator& block, TensorAddress corner) {
    const Type type = what_.result();
    for (u32 i = 0; i < kLines * kLines; ++i) {
      const TensorMemory::Word word =
          memory_.read(warp_, actor_, std::nullopt, corner + TensorAddress{i / kLines, i % kLines});
      block.sums[i / kLines][i % kLines] =
          type == Type::S32 ? static_cast<s32>(word.bits) : widened(format_of(type), word.bits);
      if ((word.taint.bits & low_bits(bits_of(type))) == 0) continue;
      block.origins[i / kLines][i % kLines] = word.taint.origin;
    }
  }

  void store(const Accumulator& block, TensorAddress corner) {
    const Type type = what_.result();
    for (u32 i = 0; i < kLines * kLines; ++i) {
      const double sum = block.sums[i / kLines][i % kLines];
      const u64 bits =
          type != Type::S32
              ? narrowed(format_of(type), sum, Rounding::NearestEven)
              : static_cast<s64>(what_.field(3, 1) != 0 ? std::clamp<double>(sum, INT32_MIN, INT32_MAX) : sum);
      const Origin origin = block.origins[i / kLines][i % kLines];
      memory_.write(warp_, actor_, agent_, corner + TensorAddress{i / kLines, i % kLines},
                    {static_cast<u32>(bits), {origin == Origin::None ? 0 : low_bits(32), computed(origin)}});
    }
  }

  Warp& warp_;
  const Op& op_;
  const int lane_;
  const Description what_;
  const Actor actor_ = warp_.actor(lane_, op_);
  const BlockId agent_ = agent_in(tensor_agents_of(warp_).products, warp_, Agent::Product);
  TensorMemory& memory_ = tensor_memory_of(warp_);
};

void require_no_mask(Warp& warp, const Op& op, Mask lanes) {
  use_as_addresses(warp, op, lanes);
  for (const Slot word : op.sources()) {
    if (static_cast<u32>(warp[word][first_lane(lanes)]) == 0) continue;
    throw Unsupported(
        fmt::format("a mask of output lanes is not implemented ({})", warp.machine.program.describe(op.site)));
  }
}

void multiply_resident(Warp& warp, const Op& op, Mask lanes) {
  use_as_addresses(warp, op, lanes);
  for (const int lane : LanesOf{lanes}) ResidentProduct(warp, op, lane).run();
}

}  // namespace

void decode_resident_product(Instruction& in) {
  const u8 kind = in.require_one_of(
      {"kind::f16", "kind::tf32", "kind::f8f6f4", "kind::i8", "kind::mxf8f6f4", "kind::mxf4", "kind::mxf4nvf4"});
  in.ignore({"collector::a::fill", "collector::a::use", "collector::a::lastuse", "collector::a::discard"});
  const bool is_scaled = kind >= kScaledBytes;
  in.require(in.take("block_scale") == is_scaled);
  const bool has_four = kind == kNvNibbles && in.take_one_of({"scale_vec::4X", "block16"});
  if (is_scaled) in.ignore({"block32", kind == kScaledBytes ? "scale_vec::1X" : "scale_vec::2X"});
  // A mask of lanes to leave alone may come before the predicate, and must be empty.
  const std::size_t predicate = is_scaled ? 6 : in.operand_count() > 5 && in.terms_in(4) > 1 ? 5 : 4;
  in.require(in.operand_count() == predicate + 1);
  const bool has_a_in_shared = !in.is_address(1);
  Slots sources{tensor_address(in, 0), has_a_in_shared ? in.source(1, Type::B64) : tensor_address(in, 1),
                in.source(2, Type::B64), in.source(3, Type::B32), in.source(predicate, Type::Pred)};
  if (is_scaled) sources.insert(sources.end(), {tensor_address(in, 4), tensor_address(in, 5)});
  if (predicate == 5) in.execute(require_no_mask, {}, in.sources(4, Type::B32, in.terms_in(4)));
  if (kind != kIntegers) in.remark(Remark::Kind::Approximate);
  const Mode mode{.space = has_a_in_shared ? StateSpace::Shared : StateSpace::Generic, .variant = kind};
  in.execute(multiply_resident, {}, sources, mode).immediate = has_four ? 4 : kind == kScaledBytes ? 1 : 2;
}

}  // namespace tile_verify::ptx::tensor
