#include "case/outputs.hpp"

#include <algorithm>

namespace tile_verify {
namespace {

constexpr Index kMostDenseOutputBytes = Index{32} << 20;
constexpr Index kMostDenseElementsACell = 16;

}  // namespace

bool has_named_outputs(const Case& c) { return !c.more_outputs.empty() || c.output.name != Output{}.name; }

Case with_only_output(const Case& c, std::size_t i) {
  Case single = c;
  single.more_outputs.clear();
  if (i == 0) return single;
  const FurtherOutput& chosen = c.more_outputs[i - 1];
  single.space = chosen.space;
  single.operand = chosen.operand;
  single.output = chosen.output;
  return single;
}

Index all_cells(const Case& c) {
  Index cells = c.space.cells();
  for (const FurtherOutput& further : c.more_outputs) cells += further.space.cells();
  return cells;
}

Index output_size(const Case& c) { return output_elements(c) * output_element_bytes(c); }

const std::string& output_buffer_name(const Case& c) {
  return c.output.buffer ? c.buffer(*c.output.buffer).name : c.output.name;
}

Buffer initial_output(const Case& c) {
  if (c.output.buffer) {
    Buffer in_place = c.buffer(*c.output.buffer);
    if (in_place.use == BufferUse::ReadOnly) in_place.use = BufferUse::Writable;
    return in_place;
  }
  return writable_buffer(c.output.name, output_size(c), c.output.initial);
}

bool has_sparse_output(const Case& c) {
  return c.kernel && output_size(c) > kMostDenseOutputBytes &&
         output_elements(c) / kMostDenseElementsACell > c.space.cells();
}

void fit_outputs_to_buffers(Case& c) {
  for (std::size_t i = 0; i < output_count(c); ++i) {
    Output& output = output_at(c, i);
    if (!output.buffer || !output.layout) continue;
    const int element_bytes = std::max(1, output_element_bytes(with_only_output(c, i)));
    output.layout->size = c.buffer(*output.buffer).size() / element_bytes;
  }
}

int scalar_bytes(ScalarType type) {
  constexpr std::array kBytes{1, 1, 2, 2, 4, 4, 8, 8, 4, 8};
  return kBytes.at(static_cast<std::size_t>(type));
}

std::vector<const UserKernel*> launches_of(const UserKernel& first) {
  std::vector launches{&first};
  for (const UserKernel& next : first.followed_by) std::ranges::copy(launches_of(next), std::back_inserter(launches));
  return launches;
}

Buffer writable_buffer(std::string name, Index size, Initial initial) {
  if (initial == Initial::Zero) return {std::move(name), FilledBytes{{0}, size}, {}, BufferUse::Writable};
  return {std::move(name), FilledBytes{{kUnwrittenByte}, size}, {}, BufferUse::Unwritten};
}

}  // namespace tile_verify
