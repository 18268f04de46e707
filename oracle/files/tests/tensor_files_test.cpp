// .npy, safetensors and GGUF, on files from their own writers.
#include "files/gguf.hpp"
#include "files/mapped_file.hpp"
#include "files/model_file.hpp"
#include "files/npy.hpp"
#include "files/safetensors.hpp"
#include "files/tests/complaint.hpp"
#include "files/type_warnings.hpp"
#include "model/output.hpp"
#include "support/files.hpp"
#include "support/text.hpp"

#include <fmt/format.h>
#include <catch2/catch.hpp>
#include <tile_verify/case_file.hpp>

using namespace tile_verify;
using namespace tile_verify::testing;
using Catch::Contains;

namespace {

std::filesystem::path fixture(const std::string& name) { return source_path("oracle/files/tests/data/" + name); }

StoredBytes bytes_of(const std::string& text) { return StoredBytes::owning({text.begin(), text.end()}); }

StoredBytes counting() {
  Bytes bytes;
  for (unsigned value = 0; value < 24000; value += 1000)
    bytes.insert(bytes.end(), {static_cast<std::uint8_t>(value), static_cast<std::uint8_t>(value >> 8), 0, 0});
  return StoredBytes::owning(bytes);
}

Case output_case(OutputType type, std::vector<Axis> axes) { return {.space = {std::move(axes)}, .output = {type}}; }

std::string safetensors_file(const std::string& header, const std::string& data) {
  return static_cast<char>(header.size()) + std::string(7, '\0') + header + data;
}

}  // namespace

TEST_CASE("an array is row-major and little-endian, however its file stores it") {
  const NpyArray array = read_npy(fixture(GENERATE("plain.npy", "fortran_big_endian.npy", "version_3.npy")));
  CHECK(array.dtype == "<i4");
  CHECK(array.shape == std::vector<Index>{2, 3, 4});
  CHECK(array.data == counting());
  CHECK(array.data.values_type == Type::I32);
}

TEST_CASE("an array of no dims has one element") {
  CHECK(read_npy(fixture("scalar.npy")).data == StoredBytes::owning({0, 0, 0x80, 0x3E}));
}

TEST_CASE("a written array is byte for byte what NumPy writes") {
  const ScratchFolder folder;
  write_npy(folder.path() / "a.npy", "<i4", {2, 3, 4}, counting().bytes);
  CHECK(read_text(folder.path() / "a.npy") == read_text(fixture("plain.npy")));
}

TEST_CASE("an output is read as bf16's bits or ml_dtypes' bfloat16, and refused in another shape or dtype") {
  const Case pair = output_case(OutputType::BF16, {{"i", 2}});
  const StoredBytes values = read_output_npy(fixture("bfloat16.npy"), pair);
  CHECK(values == StoredBytes::owning({0x80, 0x3F, 0, 0xC0}));
  const ScratchFolder folder;
  const auto file = folder.path() / "out.npy";
  write_output_npy(file, pair, values.bytes);
  CHECK(read_output_npy(file, pair) == values);
  CHECK_THAT(complaint_of([&] { read_output_npy(file, output_case(OutputType::BF16, {{"i", 1}, {"j", 2}})); }),
             Contains("out.npy: its shape is (2,), and the case's output has the shape (1, 2)"));
  CHECK_THAT(complaint_of([&] { read_output_npy(file, output_case(OutputType::F16, {{"i", 2}})); }),
             Contains("its dtype is <u2, and an output of type f16 is saved as <f2"));
}

TEST_CASE("an array that cannot be read says why") {
  CHECK_THAT(complaint_of([] { read_npy(fixture("fields.npy")); }), Contains("fields.npy: its dtype has fields"));
  CHECK_THAT(complaint_of([] { read_npy(fixture("small.gguf")); }), Contains("not a .npy file"));
  CHECK_THAT(complaint_of([] { read_npy(fixture("")); }), Contains("cannot be read: Is a directory"));
  const std::string huge = replaced(read_text(fixture("plain.npy")), "(2, 3, 4), }" + std::string(18, ' '),
                                    "(4611686018427387904, 3, 4), }");
  CHECK_THAT(complaint_of([&] { parse_npy(bytes_of(huge)); }), Contains("does not fit in 64 bits"));
}

TEST_CASE("a tensor of safetensors or GGUF is its own bytes, and a wrong name gets the nearest") {
  const StoredBytes safetensors = map_file(fixture("small.safetensors"));
  const StoredBytes gguf = map_file(fixture("small.gguf"));
  CHECK(safetensors_tensor(safetensors, "counting") == counting());
  CHECK(safetensors_tensor(safetensors, "slots").values_type == Type::I64);
  CHECK(safetensors_tensor(safetensors, "none").bytes.empty());
  CHECK(gguf_tensor(gguf, "counting") == counting());
  CHECK_THAT(complaint_of([&] { safetensors_tensor(safetensors, "slot"); }), Contains(R"(did you mean "slots"?)"));
  CHECK_THAT(complaint_of([&] { gguf_tensor(gguf, "expert"); }), Contains(R"(did you mean "experts"?)"));
}

TEST_CASE("a file that is cut short anywhere is refused") {
  const auto accepted_prefixes = [](const std::string& name, std::size_t padding, const auto& parse) {
    const std::string whole = read_text(fixture(name));
    int accepted = 0;
    for (std::size_t size = 0; size < whole.size() - padding; ++size)
      accepted += complaint_of([&] { parse(bytes_of(whole.substr(0, size))); }) == "(accepted)" ? 1 : 0;
    return accepted;
  };
  CHECK(accepted_prefixes("plain.npy", 0, parse_npy) == 0);
  CHECK(accepted_prefixes("small.gguf", 256 - 6 * 34, parse_gguf) == 0);
  CHECK(accepted_prefixes("small.safetensors", 0, [](const auto& file) { safetensors_tensor(file, "counting"); }) == 0);
}

TEST_CASE("a model lists its tensors, and makes a case of any rows of one that it knows") {
  const ModelFile model(fixture("small.gguf"));
  REQUIRE(model.tensors().size() == 3);
  CHECK_FALSE(model.tensor_named("counting").known());
  CHECK(model.tensor_named("norm").rows == 1);
  const ModelTensor& experts = model.tensor_named("experts");
  CHECK(experts.type == "Q8_0");
  CHECK(experts.shape == std::vector<Index>{2, 3, 32});

  const Case rows = model.rows_case(experts, 4, 2);
  model.drop_rows(experts, 4, 2);
  const Bytes output = model::output_of(rows);
  CHECK(model::element_at(output, 4, 31) == F32::of(5 * 127).bits);
  CHECK(model::element_at(output, 4, 32) == F32::of(6 * 127).bits);
  CHECK_THAT(complaint_of([&] { model.rows_case(experts, 5, 2); }), Contains("has 6 rows"));
  CHECK_THAT(complaint_of([&] { model.rows_case(model.tensors()[0], 0, 1); }),
             Contains("is I32, which no named format"));
}

TEST_CASE("a safetensors model is known by its bytes, may pad its header in front, and has fp8 tensors") {
  const ScratchFolder folder;
  const auto file = folder.write(
      "blob",
      safetensors_file(R"(  {"w": {"dtype": "F8_E4M3", "shape": [2, 1], "data_offsets": [0, 2]}})", "\x38\xC0"));
  REQUIRE(is_model_file(file));
  const ModelFile model(file);
  CHECK(model::element_at(model::output_of(model.rows_case(model.tensor_named("w"), 1, 1)), 4, 0) == F32::of(-2).bits);
  CHECK(safetensors_tensor(map_file(file), "w").bytes.size() == 2);
  CHECK_FALSE(is_model_file(folder.write("case", "        {}")));
}

TEST_CASE("the parts of a model are found by name, and a renamed part is refused") {
  const ScratchFolder folder;
  using namespace std::string_literals;
  const std::string no_tensors = "GGUF\3\0\0\0"s + std::string(8, '\0') + "\1\0\0\0\0\0\0\0"s;
  const std::string part = no_tensors + "\13\0\0\0\0\0\0\0split.count\2\0\0\0\2\0"s;
  const std::vector parts{folder.write("m-00001-of-00002.gguf", part),
                          folder.write("m-00002-of-00002.gguf", read_text(fixture("small.gguf")))};
  CHECK(model_parts(parts[0]) == parts);
  CHECK(model_parts(parts[1]) == parts);
  CHECK(part_with_tensor(parts[0], "norm") == parts[1]);
  CHECK_THROWS_WITH(part_with_tensor(parts[0], "nrom"), Contains(R"(did you mean "norm"?)"));
  CHECK_THROWS_WITH(model_parts(folder.write("renamed.gguf", part)), Contains("one of 2 parts"));
  CHECK(model_parts(fixture("small.gguf")).size() == 1);
}

TEST_CASE("a file's type that a tensor misreads gets a warning, and packed codes and raw bits get none") {
  const ScratchFolder folder;
  const auto warnings = [&](const std::string& dtype, const std::string& operand) {
    write_npy(folder / "x.npy", dtype, {64 / (dtype.back() - '0')}, Bytes(64));
    const std::string text =
        R"({"version": 1, "space": [["b", 2], ["d", 1]], "buffers": {"x": {"file": "x.npy"}, "y": {"hex": "0000"}},
                                 "operand": {"dims": [["b", 2, 1], ["d", 1, 1]], )";
    return joined(type_warnings(parse_case(text + operand + "}}", folder.path())), "\n");
  };
  const auto as_codes = [&](const std::string& dtype, std::string_view type) {
    return warnings(dtype, fmt::format(R"("buffer": "x", "type": "{}")", type));
  };
  const auto as_lengths = [&](const std::string& dtype, int stride) {
    return warnings(dtype, R"("buffer": "y", "type": "u8", "window": [{"axis": "b", "at": {"buffer": "x", "type": "i32",
                              "dims": [["b", 2, )" +
                               std::to_string(stride) + "]]}}]");
  };
  CHECK_THAT(as_lengths("<i8", 1), Contains("\"x\" holds i64 values") && Contains("at reads its bytes as i32"));
  CHECK_THAT(as_lengths("<f4", 1), Contains("f32 values"));
  CHECK_THAT(as_codes("<f8", "f32"), Contains("f64 values") && Contains("as f32"));
  CHECK_THAT(as_codes("<f2", "bf16"), Contains("f16 values") && Contains("as bf16"));
  CHECK_THAT(as_codes("|V2", "f16"), Contains("bf16 values"));
  CHECK_THAT(as_codes("<u2", "f32"), Contains("u16 values"));
  CHECK(as_lengths("<i8", 2) + as_lengths("<u4", 1) + as_lengths("|u1", 1) == "");
  CHECK(as_codes("<i4", "u4") + as_codes("<u2", "bf16") + as_codes("|u1", "f16") + as_codes("<f2", "u16") == "");
}
