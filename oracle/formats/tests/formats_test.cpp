// Each format, through the model, against its own library's values. data/README.md says which made them.
#include "files/mapped_file.hpp"
#include "files/model_file.hpp"
#include "files/npy.hpp"
#include "files/safetensors.hpp"
#include "files/tests/complaint.hpp"
#include "formats/catalog.hpp"
#include "model/floats.hpp"
#include "model/output.hpp"
#include "support/files.hpp"

#include <tile_verify/case_file.hpp>

#include <fmt/format.h>
#include <catch2/catch.hpp>

#include <cmath>

using namespace tile_verify;
using namespace tile_verify::testing;

namespace {

const std::filesystem::path kVectors = source_path("oracle/formats/tests/data");

Case format_case(std::string_view space, std::string_view buffers, std::string_view operand,
                 std::string_view output = "f32") {
  return parse_case(
      fmt::format(R"({{"version": 1, "space": {}, "buffers": {{{}}}, "operand": {{"buffer": "packed", {}}},
                                    "output": {{"type": "{}"}}}})",
                  space, buffers, operand, output),
      kVectors);
}

// Any NaN equals any NaN.
Index wrong_values(const Case& c, const StoredBytes& expected) {
  const Bytes output = model::output_of(c);
  REQUIRE(output.size() == expected.bytes.size());
  Index wrong = 0;
  for (Index i = 0; i < output_elements(c); ++i) {
    const std::uint32_t ours = model::element_at(output, output_element_bytes(c), i);
    const std::uint32_t theirs = model::element_at(expected.bytes, output_element_bytes(c), i);
    const auto is_nan = [&](std::uint32_t bits) { return std::isnan(model::output_value(c.output.type, bits)); };
    wrong += ours == theirs || (is_nan(ours) && is_nan(theirs)) ? 0 : 1;
  }
  return wrong;
}

StoredBytes array(std::string_view name) { return read_npy(kVectors / name).data; }

std::string planar_buffers(std::string_view vector, std::string_view format) {
  std::string buffers = fmt::format(R"("packed": {{"file": "planar.safetensors", "tensor": "{}.packed"}})", vector);
  for (std::string_view part : format_named(format).parts) {
    if (!is_optional_part(part))
      buffers += fmt::format(R"(, "{1}": {{"file": "planar.safetensors", "tensor": "{0}.{1}"}})", vector, part);
  }
  // bitsandbytes' kernels make -0 of code 8, where the table that it publishes has +0.
  if (format.starts_with("bnb_fp4"))
    buffers += R"(, "codebook": {"type": "f32", "values": [0, 0.0052083335, 0.6666667, 1, 0.33333334, 0.5, 0.16666667,
        0.25, -0.0, -0.0052083335, -0.6666667, -1, -0.33333334, -0.5, -0.16666667, -0.25]})";
  return buffers;
}

const std::string kNoise = R"("packed": {"random": 1, "bytes": 99999}, "scales": {"random": 2, "bytes": 99999},
                              "zeros": {"fill": "73", "bytes": 99999}, "absmax": {"random": 3, "bytes": 99999})";

}  // namespace

TEST_CASE("every GGUF format decodes random blocks as the gguf package does") {
  const ModelFile model(kVectors / "gguf_types.gguf");
  for (const Format& format : all_formats()) {
    if (format.held_to != "gguf") continue;
    INFO(format.name);
    const Case c = model.rows_case(model.tensor_named(format.gguf_type), 0, 2);
    CHECK(wrong_values(c, *model.tensor_named(std::string(format.gguf_type) + ".expected").data) == 0);
  }
}

TEST_CASE("AWQ, GPTQ, bitsandbytes and int4 decode as their own libraries do") {
  using Text = const char*;
  const auto [vector, format, space, options, output] = GENERATE(table<Text, Text, Text, Text, Text>({
      {"awq", "awq", R"([["k", 64], ["n", 24]])", R"("group": 32)", "f16"},
      {"gptq", "gptq", R"([["k", 64], ["n", 32]])", R"("group": 32)", "f16"},
      {"gptq_wrapped_u2", "gptq_wrapped", R"([["k", 64], ["n", 32]])", R"("group": 32, "type": "u2")", "f16"},
      {"gptq_wrapped_u4", "gptq_wrapped", R"([["k", 64], ["n", 32]])", R"("group": 32)", "f16"},
      {"gptq_wrapped_u8", "gptq_wrapped", R"([["k", 64], ["n", 32]])", R"("group": 32, "type": "u8")", "f16"},
      {"int4", "int4", R"([["n", 6], ["k", 128]])", R"("group": 32)", "f16"},
      {"bnb_nf4", "bnb_nf4", R"([["i", 1000]])", R"("group": 64)", "bf16"},
      {"bnb_fp4", "bnb_fp4", R"([["n", 125], ["k", 8]])", R"("group": 64)", "bf16"},
      {"bnb_nf4_nested", "bnb_nf4_nested", R"([["i", 16484]])", R"("group": 64)", "bf16"},
      {"bnb_fp4_nested", "bnb_fp4_nested", R"([["n", 4121], ["k", 4]])", R"("group": 64)", "bf16"},
  }));
  INFO(vector);
  const Case c =
      format_case(space, planar_buffers(vector, format), fmt::format(R"("format": "{}", {})", format, options), output);
  const StoredBytes file = map_file(kVectors / "planar.safetensors");
  CHECK(wrong_values(c, safetensors_tensor(file, std::string(vector) + ".expected")) == 0);
}

TEST_CASE("GPTQ's act-order and 3-bit codes decode as AutoGPTQ does") {
  const int bits = GENERATE(3, 4);
  std::string buffers;
  for (const char* part : {"packed", "zeros", "scales", "g_idx"}) {
    buffers += fmt::format(R"({0}"{1}": {{"file": "irregular.safetensors", "tensor": "act_order_{2}.{1}"}})",
                           buffers.empty() ? "" : ",", part, bits);
  }
  const std::string operand = fmt::format(R"("format": "gptq", "group": 32, "bits": {})", bits);
  const auto with = [&](const std::string& more) {
    return format_case(R"([["k", 96], ["n", 64]])", buffers, operand + more, "f16");
  };
  const StoredBytes expected =
      safetensors_tensor(map_file(kVectors / "irregular.safetensors"), fmt::format("act_order_{}.expected", bits));
  CHECK(wrong_values(with(R"(, "g_idx": "g_idx")"), expected) == 0);
  CHECK(wrong_values(with(""), expected) > 0);
}

TEST_CASE("every code of fp6 and of the fnuz types has the value that ml_dtypes gives") {
  const std::string name = GENERATE("mxfp6_e2m3", "mxfp6_e3m2", "e4m3fnuz", "e5m2fnuz");
  const bool is_format = name.starts_with("mx");
  const Case c = format_case(
      is_format ? R"([["i", 64]])" : R"([["i", 256]])",
      fmt::format(
          R"("packed": {{"file": "irregular.safetensors", "tensor": "{}.packed"}}, "scales": {{"hex": "7f7f"}})", name),
      fmt::format(R"("layout": "row_major", "{}": "{}")", is_format ? "format" : "type", name));
  CHECK(wrong_values(c, safetensors_tensor(map_file(kVectors / "irregular.safetensors"), name + ".expected")) == 0);
}

TEST_CASE("Q1_0 is a sign under its scale, and Q8_K a byte under an f32") {
  const auto values = [](const std::string& format, const std::string& start) {
    const Case c = format_case(R"([["i", 256]])",
                               R"("packed": {"fill": "00", "bytes": 292, "patches": [[0, ")" + start + R"("]]})",
                               R"("format": ")" + format + '"');
    const Bytes output = model::output_of(c);
    return std::pair(F32{model::element_at(output, 4, 0)}.value(), F32{model::element_at(output, 4, 1)}.value());
  };
  CHECK(values("q1_0", "004002") == std::pair(-2.0F, 2.0F));
  CHECK(values("q8_k", "0000003f06fd") == std::pair(3.0F, -1.5F));
}

TEST_CASE("a lookup's wild entry is its last, and its reach is checked") {
  const auto with = [](Index extent, const std::string& more = "") {
    return format_case(R"([["i", 4]])",
                       R"("packed": {"hex": "0a0b0c"}, "order": {"type": "i8", "values": [1, 0, -1, 3]})",
                       fmt::format(R"("type": "u8", "dims": [["i", 4, 0]]{}, "lookup": {{"extent": {}, "stride": 1,
          "table": {{"buffer": "order", "type": "i8", "dims": [["i", 4, 1]]}}}})",
                                   more, extent));
  };
  const Bytes output = model::output_of(with(3));
  for (const auto& [i, value] : {std::pair(0, 11.0F), {1, 10.0F}, {2, 12.0F}, {3, 12.0F}})
    CHECK(F32{model::element_at(output, 4, i)}.value() == value);
  CHECK_THAT(complaint_of([&] { with(4); }), Catch::Contains("reach index 3"));
  CHECK_THAT(complaint_of([&] { with(3, R"(, "fields": 2)"); }), Catch::Contains("reach index 3"));
  CHECK_THAT(complaint_of([&] { with(1, R"(, "fields": 5)"); }), Catch::Contains("5 values of u8 are no code"));
}

TEST_CASE("a case with fields and lookups saves and loads back equal") {
  const Case c = format_case(R"([["i", 256]])", kNoise, R"("format": "iq2_s")");
  const ScratchFolder folder;
  save_case(c, folder / "saved.json");
  CHECK(load_case(folder / "saved.json").operand == c.operand);
}

TEST_CASE("FP4's own codebook is the table that bitsandbytes publishes") {
  const Case c = format_case(
      R"([["n", 8], ["k", 256]])",
      R"("packed": {"file": "bitsandbytes/fp4_packed.npy"}, "absmax": {"file": "bitsandbytes/fp4_absmax.npy"})",
      R"("format": "bnb_fp4")", "f16");
  CHECK(wrong_values(c, array("bitsandbytes/fp4_f16_bits.npy")) == 0);
}

TEST_CASE("NVFP4 and int4 with zero points decode as compressed-tensors does") {
  const auto part = [](std::string_view name, std::string_view tensor) {
    return fmt::format(R"("{}": {{"file": "compressed_tensors/weights.safetensors", "tensor": "{}"}})", name, tensor);
  };
  const Case nvfp4 = format_case(R"([["n", 16], ["k", 256]])",
                                 part("packed", "nvfp4.weight_packed") + "," + part("scales", "nvfp4.weight_scale") +
                                     "," + part("global", "nvfp4.weight_global_scale"),
                                 R"("format": "NVFP4", "global_scale": "global")");
  CHECK(wrong_values(nvfp4, array("compressed_tensors/nvfp4_f32.npy")) == 0);
  const Case int4 = format_case(R"([["n", 16], ["k", 256]])",
                                part("packed", "int4.weight_packed") + "," + part("scales", "int4.weight_scale") + "," +
                                    part("zeros", "int4.weight_zero_point"),
                                R"("format": "int4_zero_points", "group": 64)", "f16");
  CHECK(wrong_values(int4, array("compressed_tensors/int4_f16_bits.npy")) == 0);
}

TEST_CASE("the MX formats decode as PyTorch's reference does") {
  const auto [format, codes] = GENERATE(table<std::string, std::string>({{"mxfp4", "packed"}, {"mxfp8", "e4m3"}}));
  const Case c = format_case(
      R"([["n", 12], ["k", 256]])",
      fmt::format(R"("packed": {{"file": "mx/{0}_{1}.npy"}}, "scales": {{"file": "mx/{0}_scale_e8m0.npy"}})", format,
                  codes),
      R"("format": ")" + format + '"', "bf16");
  CHECK(wrong_values(c, array("mx/" + format + "_bf16_bits.npy")) == 0);
}

TEST_CASE("scales that PyTorch swizzled give the values of the linear ones") {
  const auto with_scales = [](std::string_view file, bool swizzled) {
    return format_case(
        R"([["n", 200], ["k", 29]])",
        fmt::format(R"("packed": {{"fill": "01", "bytes": 5800}}, "scales": {{"file": "mx/{}"}})", file),
        fmt::format(R"("format": "grouped", "group": 3, "scale_type": "i16", "swizzled_scales": {})", swizzled));
  };
  const StoredBytes linear = StoredBytes::owning(model::output_of(with_scales("swizzle_a_linear.npy", false)));
  CHECK(wrong_values(with_scales("swizzle_a_128x4.npy", true), linear) == 0);
  CHECK(wrong_values(with_scales("swizzle_a_128x4.npy", false), linear) > 0);
}

TEST_CASE("GPTQ's versions differ by one in their zeros, and the largest zero of version 1 is 16") {
  const auto first_value = [](const std::string& format) {
    const Case c = format_case(R"([["k", 8], ["n", 8]])", R"("packed": {"fill": "22", "bytes": 32},
        "zeros": {"hex": "ffffffff"}, "scales": {"fill": "003c", "bytes": 16})",
                               R"("format": ")" + format + '"');
    return F32{model::element_at(model::output_of(c), 4, 0)}.value();
  };
  CHECK(first_value("gptq") == 2 - 16);
  CHECK(first_value("gptq_v2") == 2 - 15);
  CHECK(first_value("gptq_wrapped") == 2);
}

TEST_CASE("stacked matrices decode as one tall matrix does") {
  const std::string operand =
      R"("group": 8, "format": ")" + GENERATE(as<std::string>{}, "awq", "gptq", "int4_zero_points") + '"';
  const Bytes tall = model::output_of(format_case(R"([["k", 48], ["n", 24]])", kNoise, operand));
  CHECK(wrong_values(format_case(R"([["e", 3], ["k", 16], ["n", 24]])", kNoise, operand), StoredBytes::owning(tall)) ==
        0);
}

TEST_CASE("a format follows the operand's dims, so rows may be padded") {
  const Bytes dense = model::output_of(format_case(R"([["n", 4], ["k", 64]])", kNoise, R"("format": "q5_1")"));
  const Case second_halves = format_case(R"([["n", 4], ["k", 32]])", kNoise,
                                         R"("format": "q5_1", "offset": 32, "dims": [["n", 4, 64], ["k", 32, 1]])");
  Bytes expected;
  for (Index row = 0; row < 4; ++row)
    expected.insert(expected.end(), dense.begin() + row * 256 + 128, dense.begin() + row * 256 + 256);
  CHECK(wrong_values(second_halves, StoredBytes::owning(expected)) == 0);
}

TEST_CASE("a format that does not fit says why") {
  const auto [operand, message] = GENERATE(table<std::string, std::string>({
      {R"("format": "q4k")", R"(operand.format: Malformed: there is no format "q4k"; did you mean "q4_k"?)"},
      {R"("format": "q4_0")", R"(q4_0 needs the extent of "k" to be a multiple of 32, and it is 100)"},
      {R"("format": "q4_0", "group": 32)", R"(unknown key "group")"},
      {R"("format": "nvfp4")", R"(nvfp4 needs its global_scale: name a buffer "global_scale")"},
      {R"("format": "awq")", "awq needs N, the columns, to be a multiple of 8, and it is 100"},
      {R"("format": "bnb_nf4")", "give the space one axis of 300 values"},
      {R"("format": "grouped")", R"(grouped needs a "group")"},
  }));
  CHECK_THAT(complaint_of([text = operand] { format_case(R"([["n", 3], ["k", 100]])", kNoise, text); }),
             Catch::Contains(message));
}
