// Refusals of single tensors, and of the operand's decoding.
#include "model/refusals/checks.hpp"
#include "model/tensor.hpp"

namespace tile_verify::model {
namespace {

// First, since every other check recurses through the side tensors.
void check_side_limits(const Case& c) {
  std::size_t tensors = 0;
  std::size_t numbers = 0;
  for_each_encoded(c, [&](const Encoded& encoded, const Path& path, std::size_t depth) {
    if (depth > limits::kSideDepth)
      refuse(Refusal::TooLarge, path, "side tensors nest over {} deep", limits::kSideDepth);
    for_each_side(encoded, path, [&](const Side& side, const Path&) { ++(side_tensor(side) ? tensors : numbers); });
    if (tensors > limits::kSideTensors) refuse(Refusal::TooLarge, path, "over {} side tensors", limits::kSideTensors);
    if (numbers > limits::kSideNumbers) {
      refuse(Refusal::TooLarge, path, "over {} constant zeros, scales, divisors and biases", limits::kSideNumbers);
    }
  });
}

void check_dims(const Case& c, std::span<const Dim> dims, const Path& path) {
  if (dims.size() > limits::kDims)
    refuse(Refusal::TooLarge, path, "{} dims; the limit is {}", dims.size(), limits::kDims);
  for (const Dim& dim : dims) {
    const Path dim_path{"dims", &path, &dim - dims.data()};
    check_axis(c, dim.axis, dim_path);
    if (dim.extent < 0) refuse(Refusal::Malformed, dim_path, "the extent is {}; the least is 0", dim.extent);
  }
  for (const Dim& dim : dims) {
    if (*bound_of(dims, dim.axis) > limits::kBound) {
      refuse(Refusal::TooLarge, path, "the extents along '{}' multiply to over 2^62", c.space[dim.axis].name);
    }
  }
}

void check_reach(const Case& c, const Tensor& tensor, const Path& path) {
  const Buffer& buffer = c.buffer(tensor.buffer);
  const Index capacity = capacity_of(buffer, tensor.type);
  const auto reach = reach_of(tensor.dims, tensor.offset);
  if (!reach || (reach->first >= 0 && reach->second < capacity)) return;
  const Index stray = reach->first < 0 ? reach->first : reach->second;
  refuse(Refusal::BufferTooSmall, path, "its dims reach {} {}, but buffer '{}' holds {} values of {} ({} bytes)",
         stray == kIndexMax || stray == kIndexMin ? "beyond index" : "index", stray, buffer.name, capacity,
         name_of(tensor.type), buffer.size());
}

void check_tensor(const Case& c, const Tensor& tensor, const Path& path) {
  check_buffer_id(c, tensor.buffer, {"buffer", &path});
  check_dims(c, tensor.dims, path);
  check_reach(c, tensor, path);
}

void check_gathered(const Case& c, const Encoded& encoded, const Path& path) {
  const Type type = encoded.codes.type;
  if (encoded.fields < 1 || (encoded.fields > 1 && (!is_unsigned(type) || encoded.fields > 32 / bits_of(type)))) {
    refuse(Refusal::Malformed, {"fields", &path},
           "{} values of {} are no code: they must be unsigned, and 1 to 32 bits together", encoded.fields,
           name_of(type));
  }
  if (encoded.lookup && encoded.lookup->extent < 1)
    refuse(Refusal::Malformed, {"lookup", &path}, "the extent is {}; the least is 1", encoded.lookup->extent);
  for (const Tensor& tensor : tensors_reached(encoded)) check_reach(c, tensor, path);
}

void check_high(const Encoded& encoded, const Path& path) {
  const Type low = encoded.codes.type;
  const Type high = encoded.high->type;
  if (!is_unsigned(low) || !is_unsigned(high) || code_bits(encoded) > 32) {
    refuse(Refusal::Malformed, path, "{} cannot extend {}: both must be unsigned, and 32 bits at most together",
           name_of(high), name_of(low));
  }
}

void check_codebook(const Case& c, const Encoded& encoded, const Path& path) {
  check_buffer_id(c, *encoded.codebook, path);
  const int bits = code_bits(encoded);
  if (!is_unsigned(encoded.codes.type) || bits > limits::kCodebookBits) {
    refuse(Refusal::Malformed, path, "a codebook needs unsigned codes of {} bits at most, and these are {} bits of {}",
           limits::kCodebookBits, bits, name_of(encoded.codes.type));
  }
  const Buffer& buffer = c.buffer(*encoded.codebook);
  if (capacity_of(buffer, Type::F32) < Index{1} << bits) {
    refuse(Refusal::BufferTooSmall, path, "codes of {} bits need {} f32 entries, but buffer '{}' holds {}", bits,
           1 << bits, buffer.name, capacity_of(buffer, Type::F32));
  }
}

void check_covers_operand(const Case& c, const Tensor& tensor, const Path& path) {
  for (const Dim& dim : tensor.dims) {
    const std::string& name = c.space[dim.axis].name;
    const auto needed = bound_of(c.operand.values.codes.dims, dim.axis);
    if (!needed) refuse(Refusal::TensorDoesNotCover, path, "it names axis '{}', which the operand does not", name);
    const Index bound = *bound_of(tensor.dims, dim.axis);
    if (bound < *needed) {
      refuse(Refusal::TensorDoesNotCover, path, "it covers {} along '{}', and the operand has {}", bound, name,
             *needed);
    }
  }
}

}  // namespace

void check_tensors(const Case& c) {
  check_side_limits(c);
  for_each_value_tensor(c, [&](const Tensor& tensor, const Path& path) {
    if (tensor.type == Type::I64) refuse(Refusal::Malformed, {"type", &path}, "i64 is for index tensors only");
    check_tensor(c, tensor, path);
  });
  for_each_index_tensor(c, [&](const Tensor& tensor, const Path& path) {
    if (!is_integer(tensor.type)) {
      refuse(Refusal::Malformed, {"type", &path}, "an index tensor needs an integer type, not {}",
             name_of(tensor.type));
    }
    check_tensor(c, tensor, path);
  });
  if (c.output.layout) check_dims(c, c.output.layout->dims, {"output"});
}

void check_decoding(const Case& c) {
  for_each_encoded(c, [&](const Encoded& encoded, const Path& path, std::size_t) {
    if (is_gathered(encoded)) check_gathered(c, encoded, path);
    if (encoded.high) check_high(encoded, {"high", &path});
    if (encoded.codebook) check_codebook(c, encoded, {"codebook", &path});
  });
  const auto check_cover = [&](const Tensor& tensor, const Path& path) { check_covers_operand(c, tensor, path); };
  for_each_value_tensor(c, check_cover);
  for_each_lookup_table(c, check_cover);
}

}  // namespace tile_verify::model
