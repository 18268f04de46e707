// ptxas folds instructions on constants, so it is an oracle that needs no GPU. Each probe has it compare its own result
// with the simulator's, and store one of two marks. Which marks the machine code holds is then the answer.
#include "compile/nvcc.hpp"
#include "snippets/snippet.hpp"
#include "support/files.hpp"
#include "support/process.hpp"
#include "tests/folding_forms.hpp"

#include <fmt/format.h>
#include <catch2/catch.hpp>
#include <tile_verify/launch_ptx.hpp>

#include <algorithm>
#include <cstring>
#include <unordered_set>

namespace tile_verify::ptx::snippets {
namespace {

std::vector<std::string> expanded(const std::string& pattern) {
  const std::size_t open = pattern.find('[');
  if (open == std::string::npos) return {pattern};
  const std::size_t close = pattern.find(']', open);
  std::vector<std::string> all;
  for (std::size_t start = open, end = 0; start < close; start = end) {
    end = pattern.find_first_of(",]", start + 1);
    const std::string choice = pattern.substr(start + 1, end - start - 1);
    for (const std::string& rest : expanded(pattern.substr(close + 1)))
      all.push_back(pattern.substr(0, open) + choice + rest);
  }
  return all;
}

Snippet snippet_of(const std::string& form, std::string_view operands) {
  std::vector<Type> named;
  const std::string opcode = form.substr(0, form.find(' '));
  for (std::size_t dot = 0; (dot = opcode.find('.', dot)) != std::string::npos; ++dot) {
    if (const auto type = type_named(opcode.substr(dot + 1, opcode.find('.', dot + 1) - dot - 1)))
      named.push_back(*type);
  }
  Snippet snippet{.body = form, .architecture = 90};
  if (opcode == form) snippet.body += std::string(" d, a, b, c").substr(0, 3 * operands.size() - 1) + ";";
  for (const char letter : operands) {
    snippet.types.push_back(letter == 'w' ? Type::U32 : letter == 'p' ? Type::Pred : named.at(letter - '0'));
  }
  return snippet;
}

Snippets foldable_forms() {
  Snippets forms;
  for (const FormPattern& pattern : kFormPatterns) {
    for (const std::string& form : expanded(std::string(pattern.text)))
      forms.push_back(snippet_of(form, pattern.operands));
  }
  for (const auto family : {integer_snippets, bit_snippets, float_snippets}) {
    for (const Snippet& snippet : family()) {
      // ptxas folds none of these, and some are long routines.
      constexpr const char* kNeverFolded[] = {"[",    "div.", "rem.", "rcp.", "sqrt.", "fns.",
                                              "fma.", ".rz",  ".rm",  ".rp",  "sad.",  "prmt."};
      const auto has = [&](const char* text) { return snippet.body.find(text) != std::string::npos; };
      if (std::ranges::any_of(kNeverFolded, has)) continue;
      if (!snippet.is_approximate && snippet.architecture <= 90) forms.push_back(snippet);
    }
  }
  return forms;
}

struct Probe {
  const Snippet* form;
  Row row;
  std::uint64_t result;
};

// Half are from the first rows, which are a single source's edge values.
void add_probes(std::vector<Probe>& probes, const Snippet& form, std::size_t count) {
  const std::vector<Row> all = form.rows();
  std::vector<Row> rows((count + 31) / 32 * 32);
  for (std::size_t i = 0; i < count; ++i) {
    rows[i] = all[scrambled(probes.size() + i) % (form.types.size() == 2 && i % 2 == 0 ? 32 : all.size())];
  }
  std::vector<std::uint64_t> results(rows.size());
  launch_ptx(form.module(), "snippet", {{static_cast<std::uint32_t>(rows.size() / 32)}, {32}},
             {ptx_input(rows), ptx_output(results)});
  for (std::size_t i = 0; i < count; ++i) probes.push_back({&form, rows[i], results[i]});
}

std::uint32_t mark_of(std::size_t probe, bool agrees) {
  return static_cast<std::uint32_t>((2 * probe + (agrees ? 1 : 0) + 0x5EED'0000) * 0x9E37'79B1);
}

// Any NaN agrees with any other.
std::string comparison(const Probe& probe) {
  const Type type = probe.form->types[0];
  if (type == Type::Pred) return fmt::format("xor.pred same, d, {};", probe.result ^ 1);
  std::string text = fmt::format("cvt.u64.u{} got, d; mov.pred same, 1;", bits_of(type));
  const int bits = bits_of(element_of(type));
  for (int at = 0; at < bits_of(type); at += bits) {
    const std::uint64_t value = probe.result >> at & low_bits(bits);
    const std::uint64_t infinity = infinity_of(element_of(type));
    const bool is_nan = infinity != 0 && (value & low_bits(bits - 1)) > infinity;
    text += fmt::format(" shr.u64 part, got, {}; and.b64 part, part, {:#x}; setp.{}.and.u64 same, part, {:#x}, same;",
                        at, low_bits(is_nan ? bits - 1 : bits), is_nan ? "gt" : "eq", is_nan ? infinity : value);
  }
  return text;
}

std::string probe_text(const Probe& probe, std::size_t number) {
  std::string text = "{ ";
  const std::uint64_t values[] = {0, probe.row.a, probe.row.b, probe.row.c};
  for (std::size_t i = 0; i < probe.form->types.size(); ++i) {
    const std::string type = register_type(probe.form->types[i]);
    text += fmt::format(".reg .{} {}; ", type, "dabc"[i]);
    if (i > 0) text += fmt::format("{} {}, {:#x}; ", type == "b8" ? "cvt.u8.u32" : "mov." + type, "dabc"[i], values[i]);
  }
  return text + fmt::format("{{ {} }} {} selp.b32 mark, {:#x}, {:#x}, same; st.global.b32 [out+{}], mark; }}\n",
                            probe.form->body, comparison(probe), mark_of(number, true), mark_of(number, false),
                            4 * number);
}

// An instruction's immediate is one aligned word of it.
std::unordered_set<std::uint32_t> words_of_machine_code(const std::vector<Probe>& probes) {
  constexpr std::size_t kProbesInAKernel = 32;
  std::string text = module_header("sm_90");
  for (std::size_t first = 0; first < probes.size(); first += kProbesInAKernel) {
    text += fmt::format(
        ".visible .entry k{}(.param .u64 p) {{ .reg .b64 out, got, part; .reg .b32 mark; .reg .pred same; "
        "ld.param.u64 out, [p];\n",
        first);
    for (std::size_t i = first; i < std::min(first + kProbesInAKernel, probes.size()); ++i)
      text += probe_text(probes[i], i);
    text += "}\n";
  }
  const testing::ScratchFolder folder;
  const auto file = folder.write("probes.ptx", text);
  const bool compiled =
      run_program({compile::find_nvcc(), "-cubin", "-arch=sm_90", file}, folder.path(), folder.path() / "log");
  INFO(testing::read_text(folder.path() / "log").substr(0, 2000));
  REQUIRE(compiled);
  const std::string code = testing::read_text(folder.path() / "probes.cubin");
  std::vector<std::uint32_t> words(code.size() / 4);
  std::memcpy(words.data(), code.data(), 4 * words.size());
  return {words.begin(), words.end()};
}

void check_folding(std::size_t rows_of_each) {
  const Snippets forms = foldable_forms();
  std::vector<Probe> probes;
  for (const Snippet& form : forms) add_probes(probes, form, rows_of_each);
  // A wrong result, to show that one is noticed.
  const Snippet sum = snippet_of("add.u32", "000");
  probes.push_back({&sum, {2, 2}, 5});
  const std::unordered_set<std::uint32_t> words = words_of_machine_code(probes);
  const auto says = [&](std::size_t i, bool agrees) {
    return words.contains(mark_of(i, agrees)) && !words.contains(mark_of(i, !agrees));
  };
  REQUIRE(says(probes.size() - 1, false));
  std::unordered_set<const Snippet*> folded;
  std::unordered_set<const Snippet*> wrong;
  for (std::size_t i = 0; i + 1 < probes.size(); ++i) {
    const auto& [form, row, result] = probes[i];
    if (says(i, true)) folded.insert(form);
    if (!says(i, false) || !wrong.insert(form).second) continue;
    FAIL_CHECK(fmt::format("{} of {:#x}, {:#x}, {:#x} is not {:#x}", form->body, row.a, row.b, row.c, result));
  }
  INFO(folded.size() << " of " << forms.size() << " forms were folded");
  CHECK(folded.size() >= 400);
}

TEST_CASE("instructions agree with ptxas's constant folding") { check_folding(12); }
TEST_CASE("instructions agree with ptxas's constant folding on many values", "[.deep]") { check_folding(128); }

}  // namespace
}  // namespace tile_verify::ptx::snippets
