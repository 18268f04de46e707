#include "encoding/cells.hpp"

#include <tile_verify/refusal.hpp>
#include <tile_verify/validate.hpp>

#include <unordered_map>

#include "model/decode.hpp"
#include "model/paging.hpp"

namespace tile_verify::encoding {
namespace {

constexpr Index kCellsWithoutAScale = 64;  // In a group.

Given given_at(const Quantizer& q, const Case& destination, const model::Place& place) {
  const auto value_or = [&](const std::optional<Side>& side, float identity) {
    return side ? model::side_value(destination, *side, place) : identity;
  };
  const Encoded* computed = q.computed_scale();
  const Encoded& scaled = computed != nullptr ? *computed : q.target;
  Given given{
      .zero = value_or(q.target.zero, 0), .divisor = value_or(scaled.divisor, 1), .bias = value_or(scaled.bias, 0)};
  for (const Side& scale : scaled.scales) given.scale *= model::side_value(destination, scale, place);
  return given;
}

Group empty_group_at(const Quantizer& q, const Coords& a) {
  const auto index_in = [&](const Encoded* side) { return side != nullptr ? model::index_of(side->codes, a) : 0; };
  return {.scale_index = index_in(q.computed_scale()),
          .bias_index = index_in(q.computed_bias()),
          .sum_index = q.sum ? model::index_of(*q.sum, a) : 0};
}

}  // namespace

void check_destination(const Quantizer& q) {
  Case destination = q.destination();
  // The sum is held to the rules of a side tensor.
  if (q.sum) destination.operand.values.scales.emplace_back(Boxed<Encoded>(Encoded{*q.sum}));
  try {
    validate(destination);
  } catch (const Refused& refused) {
    constexpr std::string_view kOperand = "operand";
    if (!refused.place().starts_with(kOperand)) throw;
    throw Refused(refused.refusal(), "output" + refused.place().substr(kOperand.size()), refused.sentence());
  }
}

std::vector<Group> groups_of(const Quantizer& q) {
  const Case destination = q.destination();
  const Space& space = q.source.space;
  const bool has_scale = q.computed_scale() != nullptr;
  std::vector<Group> groups;
  std::unordered_map<Index, std::size_t> place_of_group;
  model::for_each_cell(space, [&](const Coords& x) {
    const model::Place place = model::windowed_place(destination, x);
    if (!place.masked.empty()) return;
    const std::optional<std::uint32_t> bits = model::output_bits_at(q.source, model::operand_place(q.source, x));
    if (!bits) return;
    const Index number = model::row_major_index(space, x);
    const Group own = empty_group_at(q, place.a);
    const auto [found, is_new] =
        place_of_group.try_emplace(has_scale ? own.scale_index : number / kCellsWithoutAScale, groups.size());
    Group& group = is_new ? groups.emplace_back(own) : groups[found->second];
    if (group.bias_index != own.bias_index || group.sum_index != own.sum_index)
      throw Refused(Refusal::Malformed, "output", "the cells that share a scale must share their bias and their sum");
    group.cells.push_back({.number = number,
                           .code_index = model::index_of(q.target.codes, place.a),
                           .high_index = q.target.high ? model::index_of(*q.target.high, place.a) : 0,
                           .value = F32{*bits}.value(),
                           .given = given_at(q, destination, place)});
  });
  return groups;
}

}  // namespace tile_verify::encoding
