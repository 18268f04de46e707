// One case, of any subject: its arrays, what it must give, and whether an output is that.
#include <fmt/format.h>
#include <nanobind/ndarray.h>
#include <nanobind/stl/filesystem.h>
#include <nanobind/stl/optional.h>
#include <nanobind/stl/pair.h>
#include <nanobind/stl/shared_ptr.h>
#include <nanobind/stl/string.h>
#include <nanobind/stl/tuple.h>
#include <nanobind/stl/vector.h>

#include "arrays.hpp"
#include "bindings.hpp"
#include "campaign/campaign.hpp"
#include "case/outputs.hpp"
#include "draw/draw.hpp"
#include "formats/catalog.hpp"
#include "probes/consumers.hpp"
#include "quantizers/quantizers.hpp"

namespace tile_verify::python {
namespace {

using GivenBytes = nb::ndarray<const std::uint8_t, nb::ndim<1>, nb::c_contig, nb::device::cpu>;
using WritableBytes = nb::ndarray<std::uint8_t, nb::ndim<1>, nb::c_contig, nb::device::cpu>;

void read_array(const Array& array, Index offset, const WritableBytes& into) {
  if (offset < 0 || offset > array.contents.size() - static_cast<Index>(into.size())) throw nb::index_error();
  array.contents.read(offset, {into.data(), into.size()});
}

// Offsets and sizes of all that is not NaN, where the rest is.
std::optional<std::vector<std::pair<Index, Index>>> used_pieces(const Array& array) {
  const auto* filled = std::get_if<FilledBytes>(&array.contents.source);
  if (filled == nullptr || filled->pattern != Bytes{0xFF}) return std::nullopt;
  std::vector<std::pair<Index, Index>> pieces;
  for (const Patch& patch : array.contents.patches) pieces.emplace_back(patch.offset, std::ssize(patch.bytes));
  return pieces;
}

const Case& read_of(const Specimen& specimen) {
  if (specimen.as_read() == nullptr) throw BadInput("only a read can be explained or drawn");
  return *specimen.as_read();
}

void write_expected(const Specimen& specimen, std::size_t output, const WritableBytes& into) {
  if (const auto* encoder = dynamic_cast<const quantizers::QuantizerCase*>(&specimen)) {
    const Bytes bytes = encoder->expected_bytes(output);
    if (bytes.size() != into.size()) throw nb::index_error();
    std::ranges::copy(bytes, into.data());
    return;
  }
  const Case& c = read_of(specimen);
  if (output >= output_count(c)) throw nb::index_error();
  const nb::gil_scoped_release others_run;
  expected_output(with_only_output(c, output), {into.data(), into.size()});
}

// The values and the bounds of each output.
std::vector<std::pair<std::vector<double>, std::vector<double>>> references(const Specimen& specimen) {
  const auto* probe = dynamic_cast<const probes::ProbeCase*>(&specimen);
  if (probe == nullptr) return {};
  const Reference reference = reference_of(probe->probe().consumer_case());
  return {{reference.value, reference.bound}, {reference.lse_value, reference.lse_bound}};
}

// Whether it passed, whether it failed, the cause and the report.
std::tuple<bool, bool, std::string, std::string> compare_outputs(const Specimen& specimen,
                                                                 const std::vector<GivenBytes>& outputs) {
  Observed observed;
  for (const GivenBytes& bytes : outputs) observed.pieces.push_back({{0, {bytes.data(), bytes.data() + bytes.size()}}});
  if (outputs.size() == 1) observed = {.output = std::move(observed.pieces[0][0].bytes)};
  RunReport run = comparison_of(specimen, observed);
  run.name = "output";
  const Verdict verdict = verdict_of(run);
  return {verdict.passed, run.failure.has_value(), verdict.cause, run_text(run)};
}

std::string explain_cell(const Specimen& specimen, const std::vector<Index>& at) {
  const Case& c = read_of(specimen);
  if (at.size() != c.space.rank())
    throw BadInput(fmt::format("the cell has {} coordinates, and the space has {} axes", at.size(), c.space.rank()));
  Coords cell;
  for (const AxisId axis : c.space.ids()) {
    cell[axis] = at[static_cast<std::size_t>(axis)];
    if (cell[axis] < 0 || cell[axis] >= c.space[axis].extent)
      throw BadInput(
          fmt::format("along {}, {} is not from 0 to {}", c.space[axis].name, cell[axis], c.space[axis].extent - 1));
  }
  return lines_text(explain(c, cell));
}

std::string draw_case(const Specimen& specimen, const std::optional<GivenBytes>& output) {
  return draw_page(read_of(specimen), output ? std::optional(std::span(output->data(), output->size())) : std::nullopt,
                   "case");
}

std::vector<std::string> format_names() {
  std::vector<std::string> names;
  for (const Format& format : all_formats()) names.emplace_back(format.name);
  return names;
}

std::vector<std::string> format_parts(const std::string& name) {
  const std::vector<std::string_view>& parts = format_named(name).parts;
  std::vector<std::string> needed(parts.begin(), parts.end());
  std::erase_if(needed, is_optional_part);
  return needed;
}

}  // namespace

void bind_cases(nb::module_& module) {
  nb::class_<Array>(module, "Array")
      .def_prop_ro("name", [](const Array& array) { return array.contents.name; })
      .def_prop_ro("size", [](const Array& array) { return array.contents.size(); })
      .def_prop_ro("type", [](const Array& array) { return std::string(name_of(array.type)); })
      .def_ro("shape", &Array::shape)
      .def("read", read_array)
      .def("used_pieces", used_pieces);
  nb::class_<Specimen>(module, "Specimen")
      .def("inputs", input_arrays)
      .def("outputs", output_arrays)
      .def("write_expected", write_expected)
      .def("references", references)
      .def("compare", compare_outputs)
      .def("explain", explain_cell)
      .def("draw", draw_case, nb::arg("output").none())
      .def("save",
           [](const Specimen& specimen, const std::filesystem::path& file) { specimen.save(file, Buffers::Inside); });
  module.def("format_names", format_names);
  module.def("format_parts", format_parts);
}

}  // namespace tile_verify::python
