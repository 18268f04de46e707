#include <tile_verify/case.hpp>

namespace tile_verify {

Coords Space::extents() const {
  Coords extents;
  for (AxisId axis : ids()) extents[axis] = (*this)[axis].extent;
  return extents;
}

Index Space::cells() const {
  Index cells = 1;
  for (const Axis& axis : axes) cells *= axis.extent;
  return cells;
}

bool Encoded::operator==(const Encoded&) const = default;
bool UserKernel::operator==(const UserKernel&) const = default;
bool StructArgument::operator==(const StructArgument&) const = default;

const Encoded* side_tensor(const Side& side) {
  const auto* boxed = std::get_if<Boxed<Encoded>>(&side);
  return boxed != nullptr ? &**boxed : nullptr;
}

Encoded* side_tensor(Side& side) {
  auto* boxed = std::get_if<Boxed<Encoded>>(&side);
  return boxed != nullptr ? &**boxed : nullptr;
}

bool has_decoding(const Encoded& encoded) {
  return encoded.high || encoded.codebook || encoded.zero || !encoded.scales.empty() || encoded.divisor ||
         encoded.bias || encoded.fields != 1 || encoded.lookup;
}

BufferId Case::add_buffer(Buffer added) {
  buffers.push_back(std::move(added));
  return static_cast<BufferId>(buffers.size() - 1);
}

Index output_elements(const Case& c) { return c.output.layout ? c.output.layout->size : c.space.cells(); }

int output_element_bytes(const Case& c) {
  if (c.output.type == OutputType::Code) return bits_of(c.operand.values.codes.type) / 8;
  return c.output.type == OutputType::F32 ? 4 : 2;
}

}  // namespace tile_verify
