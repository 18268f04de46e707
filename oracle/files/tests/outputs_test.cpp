#include <fmt/format.h>
#include <tile_verify/case_file.hpp>
#include <tile_verify/refusal.hpp>

#include <catch2/catch.hpp>

namespace tile_verify {
namespace {

const std::string kEveryKey = R"({
  "version": 1,
  "space": [["i", 4]],
  "buffers": {
    "x": {"random": 1, "bytes": 16},
    "both": {"fill": "07", "bytes": 64},
    "locks": {"type": "i32", "values": [1, 0], "writable": true},
    "parts": {"role": "scratch", "bytes": 32},
    "counts": {"role": "scratch", "bytes": 8, "initial": "zero"}
  },
  "outputs": {
    "sums": {"operand": {"buffer": "x", "format": "f32"}, "type": "bf16", "initial": "zero"},
    "even": {"operand": {"buffer": "x", "format": "f32"}, "buffer": "both", "dims": [["i", 4, 2]]},
    "odd": {"space": [["j", 2]], "operand": {"buffer": "x", "format": "f32"}, "buffer": "both", "dims": [["j", 2, 2]], "offset": 1}
  },
  "kernel": [
    {"ptx": "a.ptx", "entry": "first", "cooperative": true,
     "args": ["parts", {"pointers": ["odd", null, {"buffer": "x", "offsets": [4, 8]}]}]},
    {"ptx": "a.ptx", "entry": "second", "block": [32], "args": [{"pointer_to": {"struct": ["sums", {"i32": 3}]}}]}
  ]
})";

std::string complaint_with(const std::string& old_text, const std::string& new_text) {
  std::string text = kEveryKey;
  text.replace(text.find(old_text), old_text.size(), new_text);
  try {
    parse_case(text, "/project");
  } catch (const Refused& refused) {
    return fmt::format("{}: {}: {}", refused.place(), name_of(refused.refusal()), refused.sentence());
  }
  return "accepted";
}

TEST_CASE("outputs, scratch, launches and pointers are read, and saved whole") {
  const Case c = parse_case(kEveryKey, "/project");
  std::vector<BufferUse> uses;
  for (const Buffer& buffer : c.buffers) uses.push_back(buffer.use);
  using enum BufferUse;
  CHECK(uses == std::vector{ReadOnly, ReadOnly, Writable, Unwritten, Writable});
  CHECK(c.output == Output{.type = OutputType::BF16, .initial = Initial::Zero, .name = "sums"});
  REQUIRE(c.more_outputs.size() == 2);
  CHECK(c.more_outputs[1].space.cells() == 2);
  CHECK(c.more_outputs[1].output.layout->size == 16);
  CHECK(c.kernel->cooperative);
  const StructArgument pointers{
      {OutputArgument{0, 2}, NullArgument{}, BufferArgument{BufferId{0}, 4}, BufferArgument{BufferId{0}, 8}}, true};
  CHECK((c.kernel->arguments.at(1) == Argument{pointers}));
  CHECK(c.kernel->followed_by.at(0).entry == "second");
  CHECK((parse_case(case_text(c, "/project"), "/project") == c));
}

TEST_CASE("a mistake among outputs or launches is refused at its place") {
  const auto [old_text, new_text, said] = GENERATE(table<std::string, std::string, std::string>({
      {R"("offset": 1)", R"("offset": 2)", "outputs: OutputOverlaps: 'even' and 'odd' both have a cell at byte 8"},
      {R"(["i", 4, 2])", R"(["i", 4, 6])", "outputs.even: BufferTooSmall"},
      {R"(, "dims": [["i", 4, 2]])", "", "outputs.even.buffer: Malformed: 'both' has 64 bytes"},
      {R"("bytes": 64)", R"("bytes": 65)", "outputs.even.buffer: Malformed: 'both' has 65 bytes"},
      {R"([["j", 2]])", R"([["j", 5]])", "outputs.odd.operand: BufferTooSmall"},
      {R"("even":)", R"("locks":)", "outputs.locks: Malformed: a buffer has this name"},
      {R"({"buffer": "x", "format")", R"({"buffer": "parts", "format")", "outputs.sums.operand: Malformed: 'parts' is"},
      {R"("type": "bf16")", R"("buffer": "x")", R"("initial" may not go with "buffer")"},
      {R"("block": [32])", R"("block": [2048])", "kernel[1].block: LaunchTooLarge"},
      {R"([4, 8])", R"([4, 17])", "BufferTooSmall: offset 17 is outside a buffer of 16 bytes"},
      {R"("odd", null)", R"("odd", 3)", "kernel[0].args[1].pointers[1]: Malformed: expected a buffer's name"},
      {R"(["parts",)", R"(["output",)", "there is no buffer"},
      {R"("outputs")", R"("output": {}, "outputs")", R"("output" may not go with "outputs")"},
  }));
  CHECK_THAT(complaint_with(old_text, new_text), Catch::Contains(said));
}

}  // namespace
}  // namespace tile_verify
