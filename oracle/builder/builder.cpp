#include <tile_verify/builder.hpp>
#include <tile_verify/oracle.hpp>
#include <tile_verify/validate.hpp>

#include "model/floats.hpp"
#include "model/output.hpp"
#include "model/refusals/checks.hpp"
#include "model/tensor.hpp"
#include "support/spelling.hpp"

namespace tile_verify {
namespace {

Index bytes_needed(const Case& c, BufferId id) {
  Index bytes = 0;
  model::for_each_tensor(c, [&](const Tensor& tensor, const model::Path&) {
    const auto reach = model::reach_of(tensor.dims, tensor.offset);
    if (tensor.buffer != id || !reach || reach->second < 0) return;
    const Index bits = saturating_mul(saturating_add(reach->second, 1), bits_of(tensor.type));
    bytes = std::max(bytes, ceil_div(bits, 8));
  });
  return bytes;
}

}  // namespace

CaseBuilder::CaseBuilder(std::initializer_list<Axis> axes) : case_{.space = {axes}} { model::check_space(case_.space); }

CaseBuilder& CaseBuilder::random(std::string name, std::uint64_t seed) {
  unsized_.push_back(case_.add_buffer({std::move(name), RandomBytes{seed}}));
  return *this;
}

CaseBuilder& CaseBuilder::operand(std::string_view buffer, Type type) {
  Tensor& codes = case_.operand.values.codes = {buffer_named(case_, buffer), type};
  Index stride = case_.space.cells();
  for (AxisId axis : case_.space.ids()) {
    stride /= case_.space[axis].extent;
    codes.dims.push_back({axis, case_.space[axis].extent, stride});
  }
  return *this;
}

CaseBuilder& CaseBuilder::paged(const PagedCache& cache) {
  NamedLayout layout{.name = cache.layout,
                     .pages = cache.pages,
                     .page_size = cache.page_size,
                     .table = buffer_named(case_, cache.table)};
  if (!cache.lengths.empty()) layout.lengths = buffer_named(case_, cache.lengths);
  apply_layout(case_, layout);
  return *this;
}

CaseBuilder& CaseBuilder::format(std::string name, std::string_view buffer, std::optional<Index> group) {
  apply_format(case_, {.name = std::move(name), .buffer = buffer_named(case_, buffer), .group = group});
  return *this;
}

CaseBuilder& CaseBuilder::scale(float value) {
  case_.operand.values.scales.emplace_back(F32::of(value));
  return *this;
}

CaseBuilder& CaseBuilder::output(OutputType type, Masked masked) {
  case_.output.type = type;
  case_.output.masked = masked;
  return *this;
}

CaseBuilder& CaseBuilder::contract(const Contract& relaxed) {
  case_.contract = relaxed;
  return *this;
}

Case CaseBuilder::build() const {
  Case c = case_;
  for (BufferId id : unsized_) std::get<RandomBytes>(c.buffer(id).source).size = bytes_needed(c, id);
  if (c.levels.empty() && !c.kernel) c.levels = default_levels(c.space);
  validate(c);
  return c;
}

BufferId buffer_named(const Case& c, std::string_view name) {
  std::vector<std::string_view> names;
  for (const Buffer& buffer : c.buffers) {
    if (buffer.name == name) return static_cast<BufferId>(names.size());
    names.emplace_back(buffer.name);
  }
  throw Refused(Refusal::Malformed, "buffers",
                "there is no buffer " + excerpt(name) + (names.empty() ? "" : "; " + suggestion(name, names)));
}

Bytes bytes_of(const Case& c, std::string_view buffer) { return c.buffer(buffer_named(c, buffer)).read_all(); }

std::vector<double> expected_values(const Case& c) {
  validate(c);
  const Bytes output = expected_output(c);
  std::vector<double> values;
  values.reserve(static_cast<std::size_t>(output_elements(c)));
  for (Index i = 0, count = output_elements(c); i < count; ++i) {
    const std::uint32_t bits = model::element_at(output, output_element_bytes(c), i);
    values.push_back(c.output.type == OutputType::Code ? static_cast<double>(bits)
                                                       : model::output_value(c.output.type, bits));
  }
  return values;
}

}  // namespace tile_verify
