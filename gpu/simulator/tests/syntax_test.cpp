#include "decode/program.hpp"
#include "simulator/simulator.hpp"
#include "tests/harness.hpp"

#include <tile_verify/refusal.hpp>

namespace tile_verify::ptx::testing {
namespace {

simulator::Kernel decoded(const std::string& text) { return {{std::make_shared<const Module>(text, "k.ptx")}, "k"}; }

template <class Error, class Action>
std::string message_of(const Action& action) {
  try {
    action();
  } catch (const Error& error) {
    return error.what();
  }
  return "no error";
}

template <class Error>
std::string refusal_of(const std::string& body, const std::string& prelude = {}) {
  return message_of<Error>([&] { decoded(kernel_of(body, prelude)); });
}

TEST_CASE("numbers are read in every base") {
  const Run run = run_lines(
      "st.v4.u32 [out], {0x1F, 017, 0b101, 7U}; st.u32 [out + 16], -1; st.f32 [out+20], -0f3F800000; st.f32 [ out + 28 "
      "- 4 ], 2.5e+0;");
  CHECK(Words(run.out.begin(), run.out.begin() + 7) == Words{31, 15, 5, 7, 0xFFFFFFFF, 0xBF800000, 0x40200000});
}

TEST_CASE("a nested scope has its own registers and labels") {
  const std::string scope = "{ .reg .b32 x; mov.u32 x, 2; bra L; mov.u32 x, 50; L: add.u32 y, y, { x }; }";
  const Run run = run_lines("mov.u32 x, 1; mov.u32 y, 0; /* } */" + scope + scope + "// }\n st.v2.u32 [out], {x, y};");
  CHECK(run.out[0] == 1);
  CHECK(run.out[1] == 4);
}

TEST_CASE("a file may have a byte-order mark, CRLF line ends and a final NUL") {
  std::string text = "\xEF\xBB\xBF";
  for (const char c : kernel_of("ret;")) text += c == '\n' ? std::string("\r\n") : std::string(1, c);
  CHECK(decoded(text + '\0').program().ops.size() == decoded(kernel_of("ret;")).program().ops.size());
}

TEST_CASE("a fault in inlined code points at the kernel's own file") {
  const Run run = run_lines(
      ".loc 1 7 2\n.loc 2 30 1, function_name $f, inlined_at 1 7 2\n.loc 2 40 1, function_name $g+4, inlined_at 2 30 "
      "1\ntrap;",
      {}, R"(.file 1 "/a/mine.cu" .file 2 "/b/theirs.h", 0, 0)");
  CHECK(run.faults.at(0).source == "mine.cu:7");
  CHECK(run.faults.at(0).detail == "trap from theirs.h:40");
}

TEST_CASE("a fault in a struct's copy points at the copy, and not at the struct") {
  const auto source_in = [](const std::string& mangled) {
    std::string section = R"(.file 1 "mine.cu" .section .debug_str { $f: .b8 )";
    for (const char c : mangled) section += std::to_string(int{c}) + ",";
    return run_lines(".loc 1 7 2\n.loc 1 3 1, function_name $f, inlined_at 1 7 2\ntrap;", {}, section + "0 }")
        .faults.at(0)
        .source;
  };
  CHECK(source_in("_ZN3awq5EightC1ERKS0_") == "mine.cu:7");
  CHECK(source_in("_ZN5EightaSEOS_") == "mine.cu:7");
  CHECK(source_in("_ZN5Eight3addERKS_") == "mine.cu:3");
}

TEST_CASE("malformed PTX is refused with its line") {
  CHECK(refusal_of<BadInput>("add.u32 x, y;") == "k.ptx:10: add.u32 takes 3 operands, not 2");
  CHECK(refusal_of<BadInput>("\nmov.u32 x, nobody;") == "k.ptx:11: nobody is not declared");
  CHECK(refusal_of<BadInput>(".reg .b32 %r<2>; mov.u32 x, %r2;") == "k.ptx:10: %r2 is not declared");
  CHECK(refusal_of<BadInput>("mov.u32 x, 1 ret;") == "k.ptx:10: expected ';', found 'ret'");
  CHECK(refusal_of<BadInput>("mov.u32 1, x;") == "k.ptx:10: mov.u32 can only write to a register");
  CHECK(refusal_of<BadInput>("{") == "k.ptx:5: this '{' is never closed");
  CHECK_THAT(refusal_of<BadInput>("bra nowhere;"), Catch::Contains("no label nowhere"));
  CHECK_THAT(refusal_of<BadInput>("", ".global .u8 a[1] = {1, 2};"), Catch::Contains("longer than its variable"));
  CHECK_THAT(message_of<BadInput>([] { Module("\177ELF", "k.cubin"); }),
             Catch::StartsWith("k.cubin:1: expected PTX text"));
}

TEST_CASE("what is not implemented is named, and never guessed") {
  for (const std::string opcode :
       {"add.fancy.u32", "add.f8", "mul.u32", "vadd.f32.u32.u32", "cvt.rs.f16x2.f32", "multimem.st.b64"}) {
    CHECK(refusal_of<Unsupported>(opcode + " x, y, z;") ==
          "the instruction " + opcode + " is not implemented (k.ptx:10)");
  }
  CHECK_THAT(refusal_of<Unsupported>("mov.u32 x, %pm0;"), Catch::Contains("%pm0"));
  CHECK_THAT(refusal_of<Unsupported>("call f;", ".func f() { call f; }"), Catch::Contains("recursion in f"));
  CHECK_THAT(refusal_of<Unsupported>("call free;", ".extern .func free();"), Catch::Contains("external function free"));
  CHECK_THAT(refusal_of<Unsupported>("mov.u64 w, big;", ".global .b8 big[1000000000000];"), Catch::Contains("no room"));
  CHECK_THROWS_AS(run_lines("pmevent 1;"), BackendUnavailable);
}

TEST_CASE("thousands of short-lived registers share a few") {
  std::string body = ".reg .b32 %r<3001>; mov.u32 %r0, t;";
  for (int i = 0; i < 3000; ++i) body += "add.u32 %r" + std::to_string(i + 1) + ", %r" + std::to_string(i) + ", 1;";
  body += "st.u32 [mine], %r3000;";
  CHECK(decoded(kernel_of(body)).program().registers < 10);
  CHECK(run_block(2, body).out[1] == 3001);
}

TEST_CASE("an entry is found by its mangled or its plain name, or the candidates are listed") {
  const Module module(
      ".version 8.0 .entry _ZN5cache6gatherI6__halfLj64EEEvPT_() {} .entry _Z1fPf() {} .entry _Z1fPi() {}"
      ".entry _ZN12_GLOBAL__N_16hiddenEv() {} .func helper() {}",
      "m.ptx");
  CHECK(find_entry(module, "cache::gather<__half,64>").name == "_ZN5cache6gatherI6__halfLj64EEEvPT_");
  CHECK(find_entry(module, "_Z1fPi").name == "_Z1fPi");
  CHECK(find_entry(module, "hidden").name == "_ZN12_GLOBAL__N_16hiddenEv");
  CHECK(message_of<BadInput>([&] { find_entry(module, "f"); }) ==
        "m.ptx has 2 kernels named \"f\". Give the mangled name of one:\n  f   (_Z1fPf)\n  f   (_Z1fPi)");
  CHECK_THAT(message_of<BadInput>([&] { find_entry(module, "helper"); }),
             Catch::Contains("\n  cache::gather<__half, 64u>"));
}

TEST_CASE("a launch is checked against the entry") {
  const std::string text =
      ".version 8.0 .address_size 64 .entry a(.param .u32 n, .param .f32 x) .maxntid 64 {} .entry b() .reqntid 32, 2 "
      "{}";
  const auto refusal = [&](const char* entry, PtxExtents block, const std::vector<PtxArgument>& arguments) {
    return message_of<BadInput>([&] { launch_ptx(text, entry, {.block = block}, arguments); });
  };
  CHECK(refusal("a", {8, 8}, {1, 2.0F}) == "no error");
  CHECK(refusal("a", {}, {1}) == "a takes 2 arguments (u32, f32), but is given 1");
  CHECK(refusal("a", {}, {1, 2}) == "a: args[1] is an integer of 32 bits, but the parameter is f32");
  CHECK(refusal("a", {}, {nullptr, 2.0F}) == "a: args[0] is a pointer, but the parameter is u32");
  CHECK_THAT(refusal("a", {65}, {1, 2.0F}), Catch::Contains(".maxntid"));
  CHECK_THAT(refusal("b", {64}, {}), Catch::Contains("requires [32, 2, 1]"));
  CHECK_THAT(refusal("b", {1, 1, 65}, {}), Catch::Contains("no GPU launches"));
}

}  // namespace
}  // namespace tile_verify::ptx::testing
