// Makes a Plan on the host, at run time or as a constant.
#pragma once

#include <tile_verify/device/detail/plan_levels.hpp>
#include <tile_verify/device/detail/plan_paging.hpp>

namespace tile_verify::device {

// Levels are given outermost first, and everything else in any order. Throws std::invalid_argument for a description
// that a kernel cannot follow, and std::length_error for one that does not fit. It does not know the buffers, so it
// cannot make all the checks that a case gets.
class PlanBuilder {
 public:
  constexpr explicit PlanBuilder(const List<Size, kMaxRank>& extents, int plane_width = 32) {
    detail::expect(!extents.empty(), "a space has at least one axis");
    plan_.rank = extents.size();
    plan_.plane_width = plane_width;
    for (int axis = 0; axis < plan_.rank; ++axis) {
      plan_.edges[0][axis] = extents[axis];
      // From the second constant plan of a file on, GCC 12 zeroes some items of an array that should hold defaults.
      plan_.rules[axis] = plan_.output.rules[axis] = detail::AxisRule{};
    }
  }

  constexpr Number index(const Tensor& tensor) {
    Number number(0);
    number.tensor = detail::add_layout(plan_, tensor);
    return number;
  }

  constexpr Side side(const Encoded& encoded) {
    using enum detail::SideOperation;
    std::int16_t value = add_step({.operation = Load, .coding = detail::add_coding(plan_, encoded)});
    value = combine(Subtract, value, step_of(encoded.zero));
    value = combine(Multiply, value, product_of(encoded.scales));
    value = combine(Divide, value, step_of(encoded.divisor));
    Side side(0);
    side.step = combine(Add, value, step_of(encoded.bias));
    return side;
  }

  constexpr void level(const Level& level) { detail::add_level(plan_, level); }
  constexpr void operand(const Encoded& encoded) { operand_ = encoded; }
  constexpr void window(const AxisWindow& window) { set_window(plan_.rules, window); }
  constexpr void paging(const Paging& paging) { paging_ = paging; }
  constexpr void read(const Read& read) { plan_.read = read; }

  constexpr void output(OutputType type) { plan_.output.type = type; }
  // Without these, the output is row-major.
  constexpr void output_layout(const List<Dim, kMaxDims>& dims, Index offset = 0) {
    output_ = {.buffer = 0, .dims = dims, .offset = offset};
  }
  constexpr void output_window(const AxisWindow& window) { set_window(plan_.output.rules, window); }

  // Call it once, last.
  constexpr const Plan& finish() {
    add_operand();
    add_side_results();
    detail::plan_pins(plan_);
    detail::check_width(plan_, operand_);
    plan_.whole_lines = has_whole_lines();
    add_output();
    return plan_;
  }

 private:
  constexpr std::int16_t add_step(const detail::SideStep& step) {
    return static_cast<std::int16_t>(plan_.sides.steps.push(step));
  }

  constexpr std::int16_t step_of(const Side& side) {
    return side.given && side.step == kNone ? add_step({.constant = side.constant}) : side.step;
  }

  constexpr std::int16_t combine(detail::SideOperation operation, std::int16_t left, std::int16_t right) {
    if (right == kNone) return left;
    if (left == kNone) return right;
    return add_step({operation, static_cast<std::uint8_t>(left), static_cast<std::uint8_t>(right)});
  }

  // Scales are multiplied together, in order, before they meet the value.
  constexpr std::int16_t product_of(const List<Side, kMaxScales>& scales) {
    std::int16_t product = kNone;
    for (const Side& scale : scales) product = combine(detail::SideOperation::Multiply, product, step_of(scale));
    return product;
  }

  constexpr void set_window(detail::AxisRules& rules, const AxisWindow& window) const {
    detail::expect(window.axis >= 0 && window.axis < plan_.rank, "a window's axis is not in the space");
    rules[window.axis] = {.origin = window.at.given ? window.at : window.origin,
                          .from = window.from,
                          .until = window.until,
                          .moves = !window.at.given,
                          .clamps = window.clamp};
  }

  constexpr void set_bound(detail::AxisRule& rule, int axis, Size bound) const {
    const Size extent = plan_.edges[0][axis];
    const bool covers = (extent.sizes & ~bound.sizes) == 0 && bound.factor >= extent.factor;
    rule.bound = bound;
    rule.bounded = true;
    rule.tested = !covers;
  }

  constexpr void set_bounds(detail::AxisRules& rules, const Tensor& tensor) const {
    for (const Dim& dim : tensor.dims) set_bound(rules[dim.axis], dim.axis, detail::bound_along(tensor, dim.axis));
  }

  constexpr void mark_tested(detail::AxisRules& rules, bool proved) const {
    for (int axis = 0; axis < plan_.rank; ++axis) {
      detail::AxisRule& rule = rules[axis];
      detail::expect(!proved || !rule.clamps, "a proved read cannot clamp");
      const bool is_windowed = detail::is_shifted(rule) || !rule.moves || rule.from.given || rule.until.given;
      rule.tested = !proved && (rule.tested || is_windowed);
    }
  }

  constexpr void add_operand() {
    const bool is_paged = paging_.table.buffer != kNone;
    plan_.operand = detail::add_coding(plan_, operand_, is_paged ? 1U << paging_.sequence : 0);
    set_bounds(plan_.rules, operand_.codes);
    if (is_paged) {
      detail::add_paging(plan_, paging_, operand_.codes);
      const detail::PagingPlan& paging = plan_.paging;
      set_bound(plan_.rules[paging.sequence], paging.sequence, paging.rows);
      set_bound(plan_.rules[paging.position], paging.position, paging.columns * paging.page_size);
    }
    mark_tested(plan_.rules, plan_.read.proved);
  }

  constexpr void add_side_results() {
    detail::SideProgram& sides = plan_.sides;
    sides.zero = step_of(operand_.zero);
    sides.scale = product_of(operand_.scales);
    sides.divisor = step_of(operand_.divisor);
    sides.bias = step_of(operand_.bias);
    const bool pages_turn_along_row = plan_.paging.paged && plan_.paging.position == plan_.last_axis();
    for (const detail::SideStep& step : sides.steps) {
      if (step.operation != detail::SideOperation::Load) continue;
      if (pages_turn_along_row || detail::has_axis(step.coding.axes, plan_.last_axis())) sides.varies_along_row = true;
      sides.period = std::gcd(sides.period, detail::period_of(plan_, step.coding.codes));
      sides.period = std::gcd(sides.period, detail::period_of(plan_, step.coding.high));
      sides.period = std::gcd(sides.period, detail::period_of(plan_, step.coding.table));
    }
  }

  constexpr bool has_whole_lines() const {
    const int width = plan_.read.width;
    const int last = plan_.last_axis();
    const detail::AxisRule& rule = plan_.rules[last];
    return width > 1 && !rule.tested && rule.moves && !detail::is_shifted(rule) &&
           plan_.edges[0][last].factor % width == 0 && plan_.edges[plan_.levels.size()][last].factor % width == 0;
  }

  constexpr void add_output() {
    const OutputType type = plan_.output.type;
    plan_.output.element_bytes = type == OutputType::Code ? plan_.operand_bits() / 8 : type == OutputType::F32 ? 4 : 2;
    const bool is_row_major = output_.buffer == kNone;
    if (is_row_major) output_ = detail::row_major(plan_);
    plan_.output.layout = detail::add_layout(plan_, output_);
    set_bounds(plan_.output.rules, output_);
    mark_tested(plan_.output.rules, false);
    const int line_bytes = plan_.read.width * plan_.output.element_bytes;
    plan_.output.whole_lines =
        plan_.whole_lines && is_row_major && line_bytes >= 4 && !plan_.output.rules[plan_.last_axis()].tested;
  }

  Plan plan_{};
  Encoded operand_{};
  Paging paging_{};
  Tensor output_{};
};

}  // namespace tile_verify::device
