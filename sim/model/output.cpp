#include "model/output.hpp"

#include <cstring>

#include "case/outputs.hpp"
#include "model/decode.hpp"
#include "model/paging.hpp"
#include "model/walk.hpp"

namespace tile_verify::model {

Bytes output_of(const Case& c) {
  const auto element_bytes = static_cast<std::size_t>(output_element_bytes(c));
  Bytes output = initial_output(c).read_all();
  const auto write = [&](const Coords& x) {
    const std::optional<Index> element = output_element(c, x);
    if (!element) return;
    const std::optional<std::uint32_t> bits = output_bits_at(c, operand_place(c, x));
    if (bits) std::memcpy(&output[static_cast<std::size_t>(*element) * element_bytes], &*bits, element_bytes);
  };
  const Coords edges = leaf_edges(c);
  for_each_visit(c, [&](const Visit& visit) { for_each_cell(c.space, visit.leaf, edges, write); });
  return output;
}

std::vector<ByteRange> landing_ranges(const Case& c) {
  const auto append = [](std::vector<ByteRange>& ranges, ByteRange next) {
    if (ranges.empty() || ranges.back().end != next.begin) ranges.push_back(next);
    ranges.back().end = next.end;
  };
  const Index size = output_element_bytes(c);
  std::vector<ByteRange> unsorted;
  for_each_cell(c.space, [&](const Coords& x) {
    if (const std::optional<Index> element = output_element(c, x))
      append(unsorted, {*element * size, (*element + 1) * size});
  });
  std::ranges::sort(unsorted, {}, &ByteRange::begin);
  std::vector<ByteRange> ranges;
  for (const ByteRange range : unsorted) append(ranges, range);
  return ranges;
}

std::uint32_t element_at(std::span<const std::uint8_t> output, int element_bytes, Index element) {
  std::uint32_t bits = 0;
  std::memcpy(&bits, &output[static_cast<std::size_t>(element * element_bytes)],
              static_cast<std::size_t>(element_bytes));
  return bits;
}

}  // namespace tile_verify::model
