// The oracle's bytes against those of other libraries. data/make_quantized.py names them.
#include <fmt/format.h>
#include <catch2/catch.hpp>

#include "files/case_reader.hpp"
#include "files/npy.hpp"
#include "quantizers/quantizers.hpp"
#include "support/files.hpp"

using namespace tile_verify;

namespace {

const std::filesystem::path kData = testing::source_path("proptests/quantizers/tests/data");

std::string tensor_json(std::string_view name) {
  return fmt::format(R"({{"file": "quantized.safetensors", "tensor": "{}"}})", name);
}

Bytes tensor_bytes(std::string_view name) {
  const Document document = Document::parse(tensor_json(name), kData);
  return read_buffer("", Node(document)).read_all();
}

Bytes npy_bytes(const std::filesystem::path& file) {
  const StoredBytes stored = read_npy(file).data;
  return {stored.bytes.begin(), stored.bytes.end()};
}

std::shared_ptr<const Specimen> case_of(std::string_view input, std::string_view output) {
  const std::string space =
      input == "x" ? R"([["n", 12], ["k", 128]])" : fmt::format(R"([["i", {}]])", tensor_bytes(input).size() / 4);
  const std::string text = fmt::format(R"({{"version": 1, "space": {}, "operand": {{"format": "f32", "buffer": "x"}},
      "buffers": {{"x": {}, "global_scale": {{"type": "f32", "values": [4]}}}}, "output": {{{}}}}})",
                                       space, tensor_json(input), output);
  return quantizers::Quantizers(Document::parse(text, kData)).draw(0, 0);
}

}  // namespace

TEST_CASE("every code and scale equals another library's") {
  const auto [input, name, output] = GENERATE(table<std::string, std::string, std::string>({
      {"ties", "e4m3", R"("type": "e4m3")"},
      {"ties", "e5m2", R"("type": "e5m2")"},
      {"ties", "e2m1", R"("type": "e2m1")"},
      {"ties", "e4m3.ieee", R"("type": "e4m3", "recipe": {"overflow": "ieee"})"},
      {"ties", "e5m2.ieee", R"("type": "e5m2", "recipe": {"overflow": "ieee"})"},
      {"x", "q8_0", R"("format": "q8_0")"},
      {"x", "q4_0", R"("format": "q4_0")"},
      {"x", "q4_1", R"("format": "q4_1")"},
      {"x", "q5_0", R"("format": "q5_0")"},
      {"x", "q5_1", R"("format": "q5_1")"},
      {"x", "mxfp4", R"("format": "mxfp4")"},
      {"x", "mxfp8", R"("format": "mxfp8")"},
      {"x", "mxfp4.ceil", R"("format": "mxfp4", "recipe": {"scale": "ceil_power"})"},
      {"x", "mxfp8.ceil", R"("format": "mxfp8", "recipe": {"scale": "ceil_power"})"},
      {"x", "nvfp4", R"("format": "nvfp4", "recipe": {"apply": "reciprocal", "least_scale": 0.015625})"},
  }));
  CAPTURE(name);
  const testing::ScratchFolder folder;
  const auto specimen = case_of(input, output);
  specimen->write_expected(folder.path() / "out.npy");
  CHECK((npy_bytes(folder.path() / "out.npy") == tensor_bytes(name)));
  if (name.find("fp") != std::string::npos)
    CHECK((npy_bytes(folder.path() / "out.scales.npy") == tensor_bytes(name + ".scales")));
  const Judgement judgement = specimen->judge(specimen->read_result(folder.path() / "out.npy"));
  CHECK_FALSE(judgement.failure);
  CHECK(judgement.cells == specimen->size());
}

TEST_CASE("another library's bytes name its recipe") {
  const auto likely = [](std::string_view name, std::string_view output) {
    return case_of("x", output)->explain({.output = tensor_bytes(name)}).lines.back().text;
  };
  CHECK(likely("q8_0", R"("format": "q8_0", "recipe": {"rounding": "nearest_even"})") ==
        R"(another recipe would explain it: "rounding": "nearest_away")");
  const Observed ceiling{.pieces = {{{0, tensor_bytes("mxfp8.ceil")}}, {{0, tensor_bytes("mxfp8.ceil.scales")}}}};
  CHECK(case_of("x", R"("format": "mxfp8")")->explain(ceiling).lines.back().text ==
        R"(another recipe would explain it: "scale": "ceil_power")");
}
