// The order of the checks, and those of the space and the buffers.
#include "model/refusals/checks.hpp"

#include <algorithm>

#include "case/outputs.hpp"

namespace tile_verify {
namespace model {
namespace {

void check_buffer(const Buffer& buffer) {
  const Path buffers{"buffers"};
  const Path path{buffer.name.c_str(), &buffers};
  const Index size = buffer.size();
  check_at_least(size, 0, {"bytes", &path});
  if (size > limits::kBufferBytes)
    refuse(Refusal::TooLarge, path, "{} bytes; the limit is {}", size, limits::kBufferBytes);
  const auto* filled = std::get_if<FilledBytes>(&buffer.source);
  if (filled != nullptr && filled->pattern.empty())
    refuse(Refusal::Malformed, {"fill", &path}, "it needs at least one byte");
  for (const Patch& patch : buffer.patches) {
    if (patch.offset < 0 || patch.offset > size - std::ssize(patch.bytes)) {
      refuse(Refusal::BufferTooSmall, {"patches", &path, &patch - buffer.patches.data()},
             "{} bytes at offset {} do not lie inside the buffer's {}", patch.bytes.size(), patch.offset, size);
    }
  }
}

void check_buffers(const Case& c) {
  std::vector<std::string_view> names;
  for (const Buffer& buffer : c.buffers) {
    check_buffer(buffer);
    names.push_back(buffer.name);
  }
  std::ranges::sort(names);
  const auto repeated = std::ranges::adjacent_find(names);
  if (repeated != names.end()) refuse(Refusal::Malformed, {"buffers"}, "two buffers are named '{}'", *repeated);
}

void check_contract(const Contract& contract) {
  const auto& codes = contract.scale_codes;
  if (codes && codes->first > codes->last) {
    refuse(Refusal::Malformed, {"contract.scale_codes"}, "the range from {} to {} is empty", codes->first, codes->last);
  }
}

void check_no_scratch_is_read(const Case& c) {
  const auto check = [&](BufferId id, const Path& path) {
    if (c.buffer(id).use == BufferUse::Unwritten)
      refuse(Refusal::Malformed, path, "'{}' is scratch that starts unwritten, so it has no values", c.buffer(id).name);
  };
  for_each_tensor(c, [&](const Tensor& tensor, const Path& path) { check(tensor.buffer, path); });
  for_each_encoded(c, [&](const Encoded& encoded, const Path& path, std::size_t) {
    if (encoded.codebook) check(*encoded.codebook, path);
  });
}

void check_with_one_output(const Case& c) {
  check_space(c.space);
  check_buffers(c);
  check_contract(c.contract);
  check_tensors(c);
  check_decoding(c);
  check_windows(c);
  check_paging(c);
  check_levels(c);
  check_launch(c);
  check_read(c);
  check_output(c);
  check_no_scratch_is_read(c);
}

// Where a place of `single` is in the file of a case that names its outputs.
std::string place_among_outputs(const Case& single, const std::string& place) {
  constexpr std::string_view kOutput = "output";
  const std::string own = "outputs." + single.output.name;
  if (place.starts_with(kOutput)) return own + place.substr(kOutput.size());
  return place.starts_with("operand") ? own + "." + place : place;
}

void check_named_outputs(const Case& c) {
  for_each_output(c, [](const Case& single) {
    try {
      check_with_one_output(single);
    } catch (const Refused& refused) {
      throw Refused(refused.refusal(), place_among_outputs(single, refused.place()), refused.sentence());
    }
  });
  check_outputs_together(c);
}

}  // namespace

void check_space(const Space& space) {
  const Path path{"space"};
  if (space.axes.empty()) refuse(Refusal::Malformed, path, "it needs at least one axis");
  if (space.rank() > kMaxAxes) refuse(Refusal::TooLarge, path, "{} axes; the limit is {}", space.rank(), kMaxAxes);
  Index cells = 1;
  for (const Axis& axis : space.axes) {
    if (axis.extent < 1)
      refuse(Refusal::Malformed, path, "axis '{}' has extent {}; the least is 1", axis.name, axis.extent);
    if (std::ranges::count(space.axes, axis.name, &Axis::name) > 1) {
      refuse(Refusal::RepeatedAxis, path, "axis '{}' is listed twice", axis.name);
    }
    cells = saturating_mul(cells, axis.extent);
  }
  if (cells > limits::kCells) {
    refuse(Refusal::TooLarge, path, "{}{} cells; the limit is {}", cells == kIndexMax ? "over " : "", cells,
           limits::kCells);
  }
}

void check_axis(const Case& c, AxisId axis, const Path& path) {
  if (axis > c.space.last()) {
    refuse(Refusal::UnknownAxis, path, "there is no axis {} in a space of {}", static_cast<int>(axis), c.space.rank());
  }
}

void check_buffer_id(const Case& c, BufferId buffer, const Path& path) {
  const auto place = static_cast<std::size_t>(buffer);
  if (place >= c.buffers.size())
    refuse(Refusal::Malformed, path, "there is no buffer {} among {}", place, c.buffers.size());
}

void check_at_least(Index value, Index least, const Path& path) {
  if (value < least) refuse(Refusal::Malformed, path, "{} is too small; the least is {}", value, least);
}

}  // namespace model

void validate(const Case& c) {
  has_named_outputs(c) ? model::check_named_outputs(c) : model::check_with_one_output(c);
  model::check_user_kernel(c);
}

bool is_valid(const Case& c) {
  try {
    validate(c);
    return true;
  } catch (const Refused&) {
    return false;
  }
}

}  // namespace tile_verify
