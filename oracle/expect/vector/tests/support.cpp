#include "support.hpp"

#include <fmt/format.h>
#include <hwy/targets.h>
#include <tile_verify/oracle.hpp>
#include <tile_verify/validate.hpp>

#include <algorithm>
#include <cstring>
#include <utility>

#include "expect/vector/kernels.hpp"
#include "formats/catalog.hpp"
#include "model/output.hpp"

namespace tile_verify::testing {
namespace {

// Disables the best target, again and again, until only the portable one is left.
template <class Visitor>
void for_each_target(Visitor&& visit) {
  static const std::int64_t supported = hwy::SupportedTargets();
  std::string_view last;
  for (std::int64_t left = supported; left != 0; left &= left - 1) {
    hwy::SetSupportedTargetsForTest(left);
    const std::string_view target = vectorised::best_kernels().target;
    if (target != std::exchange(last, target)) visit(target);
  }
  hwy::SetSupportedTargetsForTest(0);
}

Buffer i32_buffer(std::string name, const std::vector<std::int32_t>& values) {
  Bytes bytes(values.size() * sizeof(std::int32_t));
  std::memcpy(bytes.data(), values.data(), bytes.size());
  return {std::move(name), StoredBytes::owning(std::move(bytes), Type::I32)};
}

}  // namespace

std::vector<std::string> target_names() {
  std::vector<std::string> names;
  for_each_target([&](std::string_view target) { names.emplace_back(target); });
  return names;
}

std::string difference_from_model(const Case& c) {
  validate(c);
  const Bytes model = model::output_of(c);
  const int size = output_element_bytes(c);
  std::string difference;
  for_each_target([&](std::string_view target) {
    Bytes output(model.size(), 0x3C);  // Not what an unwritten byte holds.
    expected_output(c, output);
    if (output == model || !difference.empty()) return;
    const Index element = (std::ranges::mismatch(output, model).in1 - output.begin()) / size;
    difference = fmt::format("{}: element {} is {:#x}, and the model's is {:#x}", target, element,
                             model::element_at(output, size, element), model::element_at(model, size, element));
  });
  return difference;
}

Case format_case(std::string_view format, Index rows, Index columns) {
  Case c{.space = {{{"row", rows}, {"column", columns}}}};
  const auto add_random = [&](std::string_view name) {
    return c.add_buffer({std::string(name), RandomBytes{c.buffers.size(), 4 * rows * columns}});
  };
  NamedFormat named{.name = std::string(format), .buffer = add_random("codes")};
  for (std::string_view part : format_named(format).parts) {
    if (!is_optional_part(part)) add_random(part);
  }
  if (std::ranges::count(format_named(format).options, "group") > 0) named.group = 64;
  if (format == "grouped") named.type = Type::I4;
  apply_format(c, named);
  return c;
}

Case paged_case(std::string_view layout, Index positions) {
  constexpr Index kSequences = 3, kHeads = 4, kDim = 64, kPageSize = 16;
  const Index pages = kSequences * (positions / kPageSize + 1);
  std::vector<std::int32_t> table;
  for (Index i = 0; i < pages; ++i) table.push_back(static_cast<std::int32_t>((i * 7 + 3) % (pages + 1)));
  const auto longest = static_cast<std::int32_t>(positions);

  Case c{.space = {{{"b", kSequences}, {"s", positions}, {"h", kHeads}, {"d", kDim}}}};
  c.operand.values = {.codes = {c.add_buffer({"pool", RandomBytes{5, pages * kPageSize * kHeads * kDim}}), Type::E4M3},
                      .scales = {F32::of(0.3F)}};
  apply_layout(c, {.name = std::string(layout),
                   .pages = pages,
                   .page_size = kPageSize,
                   .table = c.add_buffer(i32_buffer("table", table)),
                   .lengths = c.add_buffer(i32_buffer("lengths", {longest, longest / 3, longest - 1}))});
  return c;
}

}  // namespace tile_verify::testing
