#include "vector/program.hpp"

#include <algorithm>
#include <numeric>
#include <utility>

#include "model/parts.hpp"
#include "model/tensor.hpp"
#include "vector/conversion.hpp"

namespace tile_verify::vectorised {
namespace {

// The cells in a row that share one code.
Index grain_of(const Digits& digits) {
  const auto all = digits.all();
  return !all.empty() && all[0].stride == 0 ? all[0].extent : 1;
}

// The digits of a code's number, where one code is taken for each `grain` cells.
Digits coarsened(const Digits& digits, Index grain) {
  if (grain == 1) return digits;
  Digits coarse;
  coarse.append({digits.all()[0].extent / grain, 0});
  for (const Digit& digit : digits.all().subspan(1)) coarse.append(digit);
  return coarse;
}

struct Field {
  const Tensor& tensor;
  const DigitLayout& layout;
  Digits digits;  // Of a cell's number in the tile.
};

class Planner {
 public:
  Planner(const Case& c, const Sources& sources, const ValueLayouts& layouts, const Tile& tile, const Kernels& kernels)
      : case_(c), sources_(sources), layouts_(layouts), tile_(tile), kernels_(kernels) {}

  Program plan() && {
    program_.stages.reserve(2 * layouts_.all().size() + 2);
    program_.constants.reserve(8);
    // Subtracting +0, multiplying by 1 and adding -0 change no value, nor the sign of a zero.
    neutral_ = {constant(0.0F), constant(1.0F), constant(-0.0F)};
    const Array values = values_of(case_.operand.values);
    // They are the last array, and as f32 they go straight to the output.
    if (case_.output.type == OutputType::F32 || case_.output.type == OutputType::Code) program_.floats = values.start;
    return std::move(program_);
  }

 private:
  Array values_of(const Encoded& encoded) {
    std::optional<Array> zero = values_of(encoded.zero);
    std::optional<Array> scale = product_of(encoded.scales);
    const std::optional<Array> divisor = values_of(encoded.divisor);
    std::optional<Array> bias = values_of(encoded.bias);

    std::optional<Array> no_more;
    Array values = decoded(encoded, zero, scale, divisor ? no_more : bias);
    if (zero) values = combined(Operation::Subtract, values, *zero);
    if (scale) values = combined(Operation::Multiply, values, *scale);
    if (divisor) values = combined(Operation::Divide, values, *divisor);
    if (bias) values = combined(Operation::Add, values, *bias);
    return values;
  }

  Array values_of(const Side& side) {
    const Encoded* tensor = side_tensor(side);
    return tensor != nullptr ? values_of(*tensor) : constant(std::get<F32>(side).value());
  }

  std::optional<Array> values_of(const std::optional<Side>& side) {
    return side ? std::optional(values_of(*side)) : std::nullopt;
  }

  std::optional<Array> product_of(std::span<const Side> scales) {
    std::optional<Array> product;
    for (const Side& scale : scales) {
      const Array next = values_of(scale);
      product = product ? combined(Operation::Multiply, *product, next) : next;
    }
    return product;
  }

  // Takes into the decoding loop, in their order, the steps that are constant over runs, and clears those.
  Array decoded(const Encoded& encoded, std::optional<Array>& zero, std::optional<Array>& scale,
                std::optional<Array>& bias) {
    const bool is_operand = &encoded == &case_.operand.values;
    const Field low = field_of(encoded.codes);
    const std::optional<Field> high = encoded.high ? std::optional(field_of(*encoded.high)) : std::nullopt;
    const Index grain = is_operand ? 1 : std::gcd(grain_of(low.digits), high ? grain_of(high->digits) : 0);

    DecodeShape shape{conversion_of(encoded), kBatch, zero.has_value(), bias.has_value()};
    const auto fuse = [&](std::optional<Array>& side, Array& fused) {
      if (!side) return true;
      const Index run = side->grain == tile_.cells() ? shape.run : std::gcd(shape.run, side->grain / grain);
      if (run < kQuarter || side->grain % grain != 0) return false;
      shape.run = run;
      fused = *std::exchange(side, std::nullopt);
      return true;
    };
    std::array fused = neutral_;
    if (fuse(zero, fused[0]) && fuse(scale, fused[1])) fuse(bias, fused[2]);
    shape.zero = shape.zero && !zero;
    shape.bias = shape.bias && !bias;
    for (Array& side : fused) {
      if (side.grain != tile_.cells()) side = refined(side, grain * shape.run);
    }

    // Only the decoding loop can step over gaps.
    const bool gaps = !high && case_.output.type != OutputType::Code;
    return add(DecodeStage{.codes = fetch(low, grain, shape.run, gaps, program_.code_room),
                           .high = high ? std::optional(fetch(*high, grain, shape.run, false, program_.high_room))
                                        : std::nullopt,
                           .is_operand = is_operand,
                           .table = table_of(encoded, sources_),
                           .kernel = kernels_.decode_for(shape),
                           .run = shape.run,
                           .zero = fused[0],
                           .scale = fused[1],
                           .bias = fused[2]},
               grain);
  }

  Field field_of(const Tensor& tensor) const {
    const DigitLayout& layout = layouts_.of(tensor);
    return {tensor, layout, digits_in(case_.space, tile_, layout)};
  }

  Fetch fetch(const Field& field, Index grain, Index run, bool gaps, Index& room) const {
    Fetch planned(kernels_, sources_[field.tensor.buffer], field.tensor.type, field.layout,
                  coarsened(field.digits, grain).all(), run, gaps);
    room = std::max(room, planned.room());
    return planned;
  }

  Array combined(Operation operation, Array left, Array right) {
    const Index grain = std::gcd(left.grain, right.grain);
    return add(CombineStage{operation, refined(left, grain), refined(right, grain)}, grain);
  }

  Array refined(Array array, Index grain) { return array.grain == grain ? array : add(RepeatStage{array}, grain); }

  Array constant(float value) {
    const Array array = allocate(tile_.cells());
    program_.constants.push_back({array.start, value});
    return array;
  }

  template <class Work>
  Array add(Work&& work, Index grain) {
    return program_.stages.emplace_back(std::forward<Work>(work), allocate(grain)).result;
  }

  // With room for a store that starts at the last value, in whole cache lines.
  Array allocate(Index grain) {
    const Array array{program_.floats, grain};
    program_.floats += round_up(tile_.cells() / grain, kBatch) + 2 * kQuarter;
    return array;
  }

  const Case& case_;
  const Sources& sources_;
  const ValueLayouts& layouts_;
  const Tile& tile_;
  const Kernels& kernels_;
  Program program_;
  std::array<Array, 3> neutral_;  // A zero point, a scale and a bias.
};

}  // namespace

bool can_plan(const Case& c) {
  bool all_are = true;
  model::for_each_encoded(c, [&](const Encoded& encoded, const model::Path&, std::size_t) {
    all_are &= !model::is_gathered(encoded) && !(encoded.codebook && model::code_bits(encoded) > 8);
  });
  return all_are;
}

Program program_of(const Case& c, const Sources& sources, const ValueLayouts& layouts, const Tile& tile,
                   const Kernels& kernels) {
  return Planner(c, sources, layouts, tile, kernels).plan();
}

}  // namespace tile_verify::vectorised
