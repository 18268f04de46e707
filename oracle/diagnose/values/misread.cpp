#include "values/misread.hpp"

#include "diagnose/words.hpp"
#include "model/decode.hpp"
#include "model/floats.hpp"
#include "support/integers.hpp"

namespace tile_verify::diagnosis {
namespace {

Limits limits_of(const Case& c, AxisId axis, const Coords& x) {
  Limits limits{.a = x[axis], .bound = model::operand_bound(c.operand, axis)};
  const AxisWindow* listed = model::window_along(c.operand.window, axis);
  if (listed == nullptr) return limits;
  limits.a = listed->at ? model::integer_at(c, *listed->at, x)
                        : saturating_add(x[axis], model::integer_at(c, listed->origin, x));
  limits.from = std::max<Index>(0, model::integer_at(c, listed->from, x));
  if (listed->until) limits.until = model::integer_at(c, *listed->until, x);
  limits.clamps = listed->boundary == Boundary::Clamp;
  return limits;
}

class Replayer {
 public:
  Replayer(const Case& c, const Misread& misread, const Coords& x) : case_(c), misread_(misread), x_(x) {}

  Replay run() && {
    replay_.place = misread_place(case_, misread_, x_);
    replay_.bits = bits_at(replay_.place);
    return std::move(replay_);
  }

 private:
  std::uint32_t bits_at(const Place& place) {
    const bool masked = !place.masked.empty();
    if (masked && case_.output.masked == Masked::Untouched) return unwritten_bits(case_);
    if (masked && case_.output.masked == Masked::Zero) return 0;
    const std::uint32_t code = masked ? 0 : code_of(case_.operand.values, place);
    if (case_.output.type == OutputType::Code) return code;
    const float value = value_of(case_.operand.values, code, place);
    return misread_.store ? misread_.store(x_, value) : model::output_bits(case_.output.type, value);
  }

  std::uint32_t load(const Tensor& tensor, const Place& place) {
    Index index = wrapping_add(tensor.offset, unbounded_offset(tensor.dims, place.a));
    if (misread_.index) index = misread_.index(tensor, place, index);
    replay_.loads.push_back({&tensor, index});
    const Buffer& buffer = case_.buffer(tensor.buffer);
    if (index >= 0 && index < model::capacity_of(buffer, tensor.type))
      return static_cast<std::uint32_t>(model::code_at(buffer, tensor.type, index));
    replay_.strayed = true;
    return 0;
  }

  std::uint32_t code_of(const Encoded& encoded, const Place& place) {
    model::AxisSet named = model::axes_of(encoded.codes.dims);
    if (encoded.high) named.insert(model::axes_of(encoded.high->dims));
    if (named.meets(place.masked)) return 0;
    const std::uint32_t low = load(encoded.codes, place);
    return encoded.high ? low | load(*encoded.high, place) << bits_of(encoded.codes.type) : low;
  }

  float side_of(const Encoded& owner, const Side& side, Place place) {
    const Encoded* tensor = side_tensor(side);
    if (tensor == nullptr) return std::get<F32>(side).value();
    if (misread_.side_place && &owner == &case_.operand.values)
      place = misread_.side_place(*tensor, x_).value_or(place);
    return value_of(*tensor, code_of(*tensor, place), place);
  }

  float value_of(const Encoded& encoded, std::uint32_t code, const Place& place) {
    Terms terms{.code = model::plain_value(case_, encoded, code)};
    if (misread_.plain) terms.code = misread_.plain(encoded, code, terms.code);
    if (encoded.zero) terms.zero = side_of(encoded, *encoded.zero, place);
    for (const Side& scale : encoded.scales) terms.scales.push_back(side_of(encoded, scale, place));
    if (encoded.divisor) terms.divisor = side_of(encoded, *encoded.divisor, place);
    if (encoded.bias) terms.bias = side_of(encoded, *encoded.bias, place);
    return misread_.value ? misread_.value(encoded, terms) : terms.value();
  }

  const Case& case_;
  const Misread& misread_;
  const Coords& x_;
  Replay replay_;
};

}  // namespace

float Terms::scale() const {
  float product = 1;
  for (float next : scales) product *= next;
  return product;
}

Index wrapping_add(Index a, Index b) {
  return static_cast<Index>(static_cast<std::uint64_t>(a) + static_cast<std::uint64_t>(b));
}

Index wrapping_mul(Index a, Index b) {
  return static_cast<Index>(static_cast<std::uint64_t>(a) * static_cast<std::uint64_t>(b));
}

Index floor_mod(Index value, Index step) { return value % step + (value % step < 0 ? step : 0); }

Index unbounded_offset(std::span<const Dim> dims, Coords a) {
  Index offset = 0;
  for (std::size_t i = dims.size(); i-- > 0;) {
    const Dim& dim = dims[i];
    const Index extent = std::max<Index>(dim.extent, 1);
    const bool coarsest = !model::axes_of(dims.first(i)).contains(dim.axis);
    offset = wrapping_add(offset, wrapping_mul(coarsest ? a[dim.axis] : a[dim.axis] % extent, dim.stride));
    a[dim.axis] /= extent;
  }
  return offset;
}

model::PageLookup clamped_lookup(const Case& c, Index row, Index position) {
  const Paging& paging = *c.operand.paging;
  const model::Pool pool = model::pool_of(c.operand);
  Coords a;
  a[paging.sequence] = std::clamp<Index>(row, 0, pool.rows - 1);
  a[paging.position] = std::clamp<Index>(position, 0, pool.columns * pool.page_size - 1);
  model::PageLookup lookup = model::look_up_page(c, a);
  lookup.slot = position % pool.page_size;  // As in C, negative for a negative position.
  return lookup;
}

Place misread_window(const Case& c, const Misread& misread, const Coords& x) {
  Place place;
  for (AxisId axis : c.space.ids()) {
    Limits limits = limits_of(c, axis, x);
    if (misread.limits) misread.limits(axis, x, limits);
    const Index hi = std::min(limits.until.value_or(kIndexMax), limits.bound.value_or(kIndexMax));
    if (limits.clamps && limits.from < hi) limits.a = std::clamp(limits.a, limits.from, hi - 1);
    place.a[axis] = limits.a;
    if (limits.a < limits.from || (limits.a >= hi && (limits.until || limits.bound))) place.masked.insert(axis);
  }
  if (misread.windowed) misread.windowed(x, place);
  return place;
}

Place misread_place(const Case& c, const Misread& misread, const Coords& x) {
  Place place = misread_window(c, misread, x);
  if (!c.operand.paging) return place;
  const Paging& paging = *c.operand.paging;
  const model::Pool pool = model::pool_of(c.operand);
  if (place.masked.contains(paging.sequence) || place.masked.contains(paging.position) || pool.rows == 0 ||
      pool.columns == 0) {
    place.masked.insert(paging.sequence);
    place.masked.insert(paging.position);
    return place;
  }
  model::PageLookup lookup = clamped_lookup(c, place.a[paging.sequence], place.a[paging.position]);
  if (misread.lookup) misread.lookup(x, lookup);
  place.a[paging.sequence] = lookup.page;
  place.a[paging.position] = lookup.slot;
  return place;
}

Replay replay(const Case& c, const Misread& misread, const Coords& x) { return Replayer(c, misread, x).run(); }

}  // namespace tile_verify::diagnosis
