#include <tile_verify/lower.hpp>

#include <tile_verify/device/plan_builder.hpp>

#include <algorithm>

namespace tile_verify {
namespace {

int place_of(AxisId axis) { return static_cast<int>(axis); }

device::Format format_of(Type type) {
  switch (type) {
    case Type::E2M1: return device::Format::E2M1;
    case Type::E4M3: return device::Format::E4M3;
    case Type::E5M2: return device::Format::E5M2;
    case Type::E4M3FNUZ: return device::Format::E4M3FNUZ;
    case Type::E5M2FNUZ: return device::Format::E5M2FNUZ;
    case Type::E8M0: return device::Format::E8M0;
    case Type::F16: return device::Format::F16;
    case Type::BF16: return device::Format::BF16;
    case Type::F32: return device::Format::F32;
    default: return is_unsigned(type) ? device::Format::Unsigned : device::Format::Signed;
  }
}

// The two libraries list these enumerations in the same order.
template <class To, class From>
constexpr To same(From value) {
  return static_cast<To>(value);
}

static_assert(same<device::Scope>(Scope::Unit) == device::Scope::Unit);
static_assert(same<device::GridDim>(GridDim::Z) == device::GridDim::Z);
static_assert(same<device::Masked>(Masked::CodeZero) == device::Masked::CodeZero);
static_assert(same<device::OutputType>(OutputType::Code) == device::OutputType::Code);

device::List<device::Size, device::kMaxRank> extents_of(const Space& space) {
  device::List<device::Size, device::kMaxRank> extents;
  for (const Axis& axis : space.axes) extents.push(axis.extent);
  return extents;
}

device::List<device::Dim, device::kMaxDims> lowered_dims(const std::vector<Dim>& dims) {
  device::List<device::Dim, device::kMaxDims> lowered;
  for (const Dim& dim : dims) lowered.push({place_of(dim.axis), dim.extent, dim.stride});
  return lowered;
}

class Lowering {
 public:
  explicit Lowering(const Case& c) : case_(c), builder_(extents_of(c.space), static_cast<int>(c.plane_width)) {}

  LoweredCase run() && {
    builder_.operand(encoded(case_.operand.values));
    for (const AxisWindow& given : case_.operand.window) builder_.window(window(given));
    if (case_.operand.paging) builder_.paging(paging(*case_.operand.paging));
    for (const Level& given : case_.levels) builder_.level(level(given));
    builder_.read({.width = static_cast<int>(case_.read.width),
                   .proved = case_.read.guard == Guard::Proved,
                   .prefetch = case_.read.prefetch,
                   .masked = same<device::Masked>(case_.output.masked)});
    builder_.output(same<device::OutputType>(case_.output.type));
    if (const auto& layout = case_.output.layout) {
      builder_.output_layout(lowered_dims(layout->dims), layout->offset);
      for (const AxisWindow& given : layout->window) builder_.output_window(window(given));
    }
    return {builder_.finish(), std::move(buffers_)};
  }

 private:
  int slot(BufferId buffer) {
    const auto place = std::ranges::find(buffers_, buffer) - buffers_.begin();
    if (place == std::ssize(buffers_)) buffers_.push_back(buffer);
    return static_cast<int>(place);
  }

  device::Tensor tensor(const Tensor& given) {
    const device::Element element{format_of(given.type), static_cast<std::uint8_t>(bits_of(given.type))};
    return {slot(given.buffer), element, lowered_dims(given.dims), given.offset};
  }

  device::Number number(const IndexSource& given) {
    const auto* constant = std::get_if<Index>(&given);
    return constant != nullptr ? device::Number(*constant) : builder_.index(tensor(std::get<Tensor>(given)));
  }

  device::Side side(const Side& given) {
    const Encoded* values = side_tensor(given);
    return values != nullptr ? builder_.side(encoded(*values)) : device::Side(std::get<F32>(given).value());
  }

  device::Encoded encoded(const Encoded& given) {
    device::Encoded lowered{.codes = tensor(given.codes)};
    if (given.high) lowered.high = tensor(*given.high);
    if (given.codebook) lowered.codebook = slot(*given.codebook);
    if (given.zero) lowered.zero = side(*given.zero);
    for (const Side& scale : given.scales) lowered.scales.push(side(scale));
    if (given.divisor) lowered.divisor = side(*given.divisor);
    if (given.bias) lowered.bias = side(*given.bias);
    lowered.fields = given.fields;
    if (const auto& lookup = given.lookup)
      lowered.lookup = {tensor(lookup->table), lookup->extent, lookup->stride, lookup->scattered};
    return lowered;
  }

  device::AxisWindow window(const AxisWindow& given) {
    device::AxisWindow lowered{.axis = place_of(given.axis), .clamp = given.boundary == Boundary::Clamp};
    lowered.origin = number(given.origin);
    if (given.at) lowered.at = builder_.index(tensor(*given.at));
    lowered.from = number(given.from);
    if (given.until) lowered.until = number(*given.until);
    return lowered;
  }

  device::Paging paging(const Paging& given) {
    device::Paging lowered{place_of(given.sequence), place_of(given.position), tensor(given.table)};
    if (given.row_start) lowered.row_start = tensor(*given.row_start);
    lowered.entries = case_.buffer(given.table.buffer).size() * 8 / bits_of(given.table.type);
    return lowered;
  }

  device::Cut cut(const Cut& given) {
    return {.axis = place_of(given.axis),
            .tile = given.tile,
            .across = given.in_turns ? case_.plane_width : given.across.value_or(0),
            .interleaved = given.in_turns || given.spread == Spread::Interleaved,
            .reversed = static_cast<bool>(given.reversed),
            .dim = given.dim ? same<device::GridDim>(*given.dim) : device::GridDim::InOrder,
            .routed = given.routed ? number(*given.routed) : device::Number(),
            .block = given.block.value_or(1)};
  }

  device::Level level(const Level& given) {
    device::Level lowered{.scope = same<device::Scope>(given.scope),
                          .group = static_cast<int>(given.group.value_or(1)),
                          .fillers = static_cast<int>(given.fillers.value_or(0)),
                          .launch = static_cast<int>(given.launch.value_or(0)),
                          .shared_by = given.shared_by.value_or(0)};
    for (const Cut& each : given.cuts) lowered.cuts.push(cut(each));
    if (given.range) lowered.range = {given.range->base, given.range->count};
    if (given.order) {
      const bool by_rows = given.order->swizzle == Swizzle::Row;
      lowered.order = {by_rows ? device::Swizzle::Row : device::Swizzle::Col, given.order->width};
    }
    return lowered;
  }

  const Case& case_;
  device::PlanBuilder builder_;
  std::vector<BufferId> buffers_;
};

}  // namespace

LoweredCase lower(const Case& c) { return Lowering(c).run(); }

}  // namespace tile_verify
