// The right word is loaded, and the wrong field is taken from it.
#include <fmt/format.h>

#include "hypotheses/hypothesis.hpp"
#include "model/parts.hpp"

namespace tile_verify::diagnosis {
namespace {

using Permutation = std::function<Index(Index field)>;

// Within each aligned run of `run` fields of the operand, counted from `first`.
Misread permuted(const Case& c, Index run, Index first, Permutation field_for) {
  return {.index = [&c, run, first, field_for = std::move(field_for)](const Tensor& tensor, const Place&, Index right) {
    const Index field = floor_mod(right - first, run);
    return &tensor == &c.operand.values.codes ? right - field + field_for(field) : right;
  }};
}

void add_reversed(Hypotheses& list, Index run) {
  list.add_misread(Cause::FieldOrder, fmt::format("each {} fields were unpacked in reverse", run),
                   permuted(list.of(), run, 0, [run](Index field) { return run - 1 - field; }));
}

// GGUF keeps a block's first half in the low nibbles, and AWQ a word's even fields in its low half.
void add_interleaved(Hypotheses& list, Index run) {
  const Case& c = list.of();
  const Index first = c.operand.values.codes.offset;
  const std::string reason = fmt::format("the two halves of each {} fields were taken as interleaved", run);
  list.add_misread(Cause::FieldOrder, reason,
                   permuted(c, run, first, [run](Index i) { return i % 2 * (run / 2) + i / 2; }));
  list.add_misread(Cause::FieldOrder, reason,
                   permuted(c, run, first, [run](Index i) { return i % (run / 2) * 2 + i / (run / 2); }));
}

// The digits of an axis, listed as they are stored, so that value j is the j-th field.
void add_storage_order(Hypotheses& list, const Tensor& tensor) {
  std::vector<Dim> dims = tensor.dims;
  std::ranges::stable_sort(dims, std::greater{}, &Dim::stride);
  if (bits_of(tensor.type) >= 8 || dims == tensor.dims || dims.back().stride <= 0) return;
  const auto index = [&tensor, dims](const Tensor& read, const Place& place, Index right) {
    return &read == &tensor ? wrapping_add(tensor.offset, unbounded_offset(dims, place.a)) : right;
  };
  list.add_misread(Cause::FieldOrder,
                   "the fields were unpacked in the order that they are stored, which is not the format's",
                   {.index = index});
}

void add_unshifted_line(Hypotheses& list, Index run, Index width) {
  list.add_misread(Cause::FieldOrder, "a line that starts inside a word was not shifted down",
                   permuted(list.of(), run, 0, [width](Index field) { return field % width; }));
}

// Whatever the mechanism, each place in a word is always read from the same other place.
void add_any_other_field(Hypotheses& list, Index in_word) {
  const Case& c = list.of();
  std::vector<Misread> ways;
  ways.reserve(static_cast<std::size_t>(in_word));
  for (Index other = 0; other < in_word; ++other)
    ways.push_back(permuted(c, in_word, 0, [other](Index) { return other; }));
  const auto place_in_word = [&c, in_word](const Coords& x) {
    const Place place = model::operand_place(c, x);
    return place.masked.empty() ? model::index_of(c.operand.values.codes, place.a) % in_word : -1;
  };
  list.add_choice(Cause::FieldOrder, Depth::Vague, "every wrong cell holds another field of its own 32-bit word",
                  std::move(ways), place_in_word);
}

}  // namespace

void add_field_hypotheses(Hypotheses& list) {
  const Case& c = list.of();
  const int bits = bits_of(c.operand.values.codes.type);
  const Index in_word = 32 / bits;
  model::for_each_value_tensor(c, [&](const Tensor& tensor, const model::Path&) { add_storage_order(list, tensor); });
  // Values of a byte or more are unpacked only where a row holds several.
  const Index longest = bits < 8 ? in_word : std::min(in_word, c.space[c.space.last()].extent);
  for (Index run = 2; run <= longest; run *= 2) add_reversed(list, run);
  for (Index run = 4; run <= 256 && bits == 4; run *= 2) add_interleaved(list, run);
  if (c.read.width < in_word && bits < 8) add_unshifted_line(list, in_word, c.read.width);
  if (c.read.width < 8 / bits) add_unshifted_line(list, 8 / bits, c.read.width);
  if (bits < 8) add_any_other_field(list, in_word);
}

}  // namespace tile_verify::diagnosis
