// Refusals of an output's type and layout.
#include "model/refusals/checks.hpp"

#include <unordered_set>

#include "case/outputs.hpp"
#include "model/output.hpp"
#include "model/text.hpp"
#include "model/window.hpp"

namespace tile_verify::model {
namespace {

constexpr Path kOutputPath{"output"};

void check_code_output(const Encoded& values) {
  const Path path{"type", &kOutputPath};
  if (bits_of(values.codes.type) < 8) {
    refuse(Refusal::Malformed, path, "'code' needs an operand of 8, 16 or 32 bits, not {}", name_of(values.codes.type));
  }
  if (has_decoding(values)) refuse(Refusal::Malformed, path, "'code' needs an operand without decoding keys");
}

// True where each stride clears all the smaller ones.
bool keeps_places_apart(std::vector<Dim> dims) {
  std::erase_if(dims, [](const Dim& dim) { return dim.extent == 1; });
  std::ranges::sort(dims, {}, [](const Dim& dim) { return std::abs(dim.stride); });
  Index cleared = 0;
  for (const Dim& dim : dims) {
    if (std::abs(dim.stride) <= cleared) return false;
    cleared += (dim.extent - 1) * std::abs(dim.stride);
  }
  return true;
}

// A box from the origin that holds two cells of one element, if the space does. None where there can be no such cells.
std::optional<Coords> box_of_overlaps(const Case& c, const OutputLayout& layout) {
  if (!keeps_places_apart(layout.dims)) return c.space.extents();
  // Then two cells meet only along an axis that the dims lack, or through the window's tensors.
  AxisSet involved;
  const AxisSet stored = axes_of(layout.dims);
  for (AxisId axis : c.space.ids()) {
    if (!stored.contains(axis) && c.space[axis].extent > 1) involved.insert(axis);
  }
  for (const AxisWindow& window : layout.window) {
    for_each_window_tensor(window, {}, [&](const Tensor& tensor, const Path&) {
      involved.insert(window.axis);
      involved.insert(axes_of(tensor.dims));
    });
  }
  if (involved.empty()) return std::nullopt;
  // Any other axis is alike all along, unless a window masks its start.
  for (const AxisWindow& window : layout.window) involved.insert(window.axis);
  Coords edges;
  for (AxisId axis : c.space.ids()) edges[axis] = involved.contains(axis) ? c.space[axis].extent : 1;
  return edges;
}

void check_no_overlap(const Case& c, const OutputLayout& layout, const Coords& box) {
  constexpr Index kMostMarkedElements = Index{1} << 24;
  Index cells = 1;
  for (AxisId axis : c.space.ids()) cells *= box[axis];
  // A mark for each element would outweigh the few cells of a very large output.
  const bool marks = layout.size <= std::max(kMostMarkedElements, 256 * cells);
  std::vector<bool> marked(marks ? static_cast<std::size_t>(layout.size) : 0);
  std::unordered_set<Index> listed;
  const auto take = [&](Index element) {
    if (!marks) return listed.insert(element).second;
    if (marked[static_cast<std::size_t>(element)]) return false;
    marked[static_cast<std::size_t>(element)] = true;
    return true;
  };
  for_each_cell(c.space, Coords{}, box, [&](const Coords& x) {
    const std::optional<Index> element = output_element(c, x);
    if (!element || take(*element)) return;
    for_each_cell(c.space, Coords{}, box, [&](const Coords& earlier) {
      if (output_element(c, earlier) != element) return;
      refuse(Refusal::OutputOverlaps, kOutputPath, "cells [{}] and [{}] both land on element {}",
             cell_text(c.space, earlier), cell_text(c.space, x), *element);
    });
  });
}

void check_layout(const Case& c, const OutputLayout& layout) {
  check_at_least(layout.size, 0, {"size", &kOutputPath});
  const Index most = c.kernel ? limits::kBufferBytes / output_element_bytes(c) : limits::kOutputElements;
  if (layout.size > most)
    refuse(Refusal::TooLarge, {"size", &kOutputPath}, "{} elements; the limit is {}", layout.size, most);
  for (const AxisWindow& window : layout.window) {
    if (window.boundary == Boundary::Clamp) {
      refuse(Refusal::Malformed, {"window", &kOutputPath}, "an output cannot clamp axis '{}'",
             c.space[window.axis].name);
    }
  }
  const auto reach = reach_of(layout.dims, layout.offset);
  if (!reach) return;
  if (reach->first < 0 || reach->second >= layout.size) {
    refuse(Refusal::BufferTooSmall, kOutputPath, "its dims reach elements {} to {}, and its size is {}", reach->first,
           reach->second, layout.size);
  }
  if (const std::optional<Coords> box = box_of_overlaps(c, layout)) check_no_overlap(c, layout, *box);
}

void check_in_place(const Case& c, BufferId id) {
  const Path path{"buffer", &kOutputPath};
  check_buffer_id(c, id, path);
  if (c.output.initial != Initial::Unwritten)
    refuse(Refusal::Malformed, path, "an output in a buffer starts with that buffer's bytes, and takes no 'initial'");
  const Buffer& buffer = c.buffer(id);
  if (buffer.size() == output_size(c)) return;
  refuse(buffer.size() < output_size(c) ? Refusal::BufferTooSmall : Refusal::Malformed, path,
         "'{}' has {} bytes, and the output is {} elements of {} bytes{}", buffer.name, buffer.size(),
         output_elements(c), output_element_bytes(c), c.output.layout ? "" : "; give it 'dims' or a 'layout'");
}

void check_apart(const Case& a, const Case& b) {
  const std::vector<ByteRange> ours = landing_ranges(a);
  for (const ByteRange theirs : landing_ranges(b)) {
    const auto met = std::ranges::upper_bound(ours, theirs.begin, {}, &ByteRange::end);
    if (met == ours.end() || met->begin >= theirs.end) continue;
    refuse(Refusal::OutputOverlaps, {"outputs"}, "'{}' and '{}' both have a cell at byte {} of '{}'", a.output.name,
           b.output.name, std::max(met->begin, theirs.begin), a.buffer(*a.output.buffer).name);
  }
}

}  // namespace

void check_output(const Case& c) {
  if (c.output.type == OutputType::Code) check_code_output(c.operand.values);
  if (c.output.layout) check_layout(c, *c.output.layout);
  if (c.output.buffer) check_in_place(c, *c.output.buffer);
}

void check_outputs_together(const Case& c) {
  const Path path{"outputs"};
  if (output_count(c) > limits::kOutputs)
    refuse(Refusal::TooLarge, path, "{} outputs; the limit is {}", output_count(c), limits::kOutputs);
  for (std::size_t i = 0; i < output_count(c); ++i) {
    const Output& output = output_at(c, i);
    const auto namesake = std::ranges::find(c.buffers, output.name, &Buffer::name);
    if (namesake != c.buffers.end() && !(output.buffer && &c.buffer(*output.buffer) == &*namesake))
      refuse(Refusal::Malformed, {output.name.c_str(), &path},
             R"(a buffer has this name; to write into it, add "buffer": "{}")", output.name);
    for (std::size_t k = 0; k < i; ++k) {
      if (output_at(c, k).name == output.name) refuse(Refusal::Malformed, path, "two are named '{}'", output.name);
      if (output.buffer && output_at(c, k).buffer == output.buffer)
        check_apart(with_only_output(c, k), with_only_output(c, i));
    }
  }
}

}  // namespace tile_verify::model
