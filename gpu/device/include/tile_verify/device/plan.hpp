// A launch as a kernel reads it: flat, of fixed size, and free of pointers. PlanBuilder makes one.
#pragma once

#include <tile_verify/device/description.hpp>

namespace tile_verify::device {
namespace detail {

inline constexpr int kMaxPins = 4;
inline constexpr int kAnyPages = 0;  // The span of a window that may touch more than kMaxPins pages.
// An operand and 16 side tensors, each with a `high`, and an index tensor wherever one may stand.
inline constexpr int kMaxTensors = 152;
inline constexpr int kMaxBuffers = kMaxTensors + 17;
inline constexpr int kMaxDigits = 576;  // As many as leave a plan small enough to be a kernel's parameter.
inline constexpr int kMaxSideSteps = 96;

// A dim that moves the index: it adds (a[axis] / below % radix) * stride.
struct Digit {
  Index below = 1;
  Index radix = 0;  // 0 for an axis's coarsest dim, which a coordinate in bounds never passes.
  Index stride = 0;
  std::uint8_t stride_sizes = 0;  // As in Size.
  std::uint8_t axis = 0;
};

struct Layout {
  Index offset = 0;
  std::uint16_t first_digit = 0;
  std::uint8_t row_digits = 0;   // Of the axes before the last.
  std::uint8_t last_digits = 0;  // Of the last axis, after those, coarsest first.
  std::uint8_t buffer = 0;
  std::uint8_t axes = 0;  // One bit for each that it names.
  Element element{};
};

// Where codes come from, and what value each stands for.
struct Coding {
  std::int16_t codes = kNone;
  std::int16_t high = kNone;
  std::int16_t codebook = kNone;
  std::uint8_t axes = 0;  // Those that `codes`, `high` or `table` names.
  std::uint8_t fields = 1;
  // Of a lookup. After its digits stands one more: the extent as `radix`, the stride, and as `below` how far it is from
  // one field's entry to the next.
  std::int16_t table = kNone;

  TILE_VERIFY_HD constexpr bool is_gathered() const { return fields != 1 || table != kNone; }
};

enum class SideOperation : std::uint8_t { Constant, Load, Subtract, Multiply, Divide, Add };

// A step of the postfix program that gives the operand its zero, scale, divisor and bias.
struct SideStep {
  SideOperation operation = SideOperation::Constant;
  std::uint8_t left = 0;  // Earlier steps.
  std::uint8_t right = 0;
  Coding coding{};
  float constant = 0;
};

struct SideProgram {
  List<SideStep, kMaxSideSteps> steps{};
  std::int16_t zero = kNone;  // The steps that hold the results.
  std::int16_t scale = kNone;
  std::int16_t divisor = kNone;
  std::int16_t bias = kNone;
  bool varies_along_row = false;
  Index period = 0;  // Along the last axis, results change only at multiples of this; 0 if at none.
};

struct AxisRule {
  Number origin{};  // The coordinate itself, for an `at`.
  Number from{};
  Number until{};
  Size bound = 0;
  bool bounded = false;
  bool moves = true;  // False for an `at`.
  bool clamps = false;
  bool tested = false;  // False where no cell of the space can be masked or clamped.
};

using AxisRules = Array<AxisRule, kMaxRank>;

struct PagingPlan {
  bool paged = false;
  int sequence = 0;
  int position = 0;
  Size pages = 0;
  Index page_size = 1;
  Size page_stride = 0;
  Size position_stride = 0;
  int table = kNone;  // A layout without digits.
  int row_start = kNone;
  Size rows = 0;
  Size columns = 0;
  Size row_stride = 0;
  Size column_stride = 0;
  Size entries = 0;
  Array<std::uint8_t, kMaxLevels + 1> spans{};  // Of the windows at each depth.
  int pinned_depth = 0;                         // The first whose windows span one page, or the leaves'.
};

struct OutputPlan {
  OutputType type = OutputType::F32;
  int element_bytes = 4;
  int layout = kNone;  // Its buffer means nothing.
  AxisRules rules{};
  bool whole_lines = false;  // Every line is dense, in whole words, and aligned to its size.
};

}  // namespace detail

struct Plan {
  int rank = 0;
  int plane_width = 32;
  int planes = 1;  // Those that visit leaves; the fillers come after them.
  int fillers = 0;
  int group = 1;
  int units = 0;    // Workers in a plane, or 0 where no level deals to units.
  int buffers = 0;  // How many pointers a kernel needs.
  Read read{};
  bool fits_32_bits = true;  // Every index is known to be below 2^32.
  // Cuts stand in the space's order, except on a level that spans the launch.
  List<Level, kMaxLevels> levels{};
  // Of the boxes at each depth: 0 is the space, and levels.size() a leaf.
  Array<Array<Size, kMaxRank>, kMaxLevels + 1> edges{};

  // The rest is the library's own.
  bool whole_lines = false;  // The lines of every leaf are aligned, and each is masked whole or not at all.
  int most_digits = 0;       // Of one layout.
  detail::Coding operand{};
  detail::AxisRules rules{};
  detail::PagingPlan paging{};
  detail::SideProgram sides{};
  detail::OutputPlan output{};
  List<detail::Layout, detail::kMaxTensors> layouts{};
  List<detail::Digit, detail::kMaxDigits> digits{};

  TILE_VERIFY_HD constexpr int last_axis() const { return rank - 1; }
  TILE_VERIFY_HD constexpr int operand_bits() const { return layouts[operand.codes].element.bits; }
};

}  // namespace tile_verify::device
