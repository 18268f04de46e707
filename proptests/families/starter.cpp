#include "families/starter.hpp"

#include "formats/catalog.hpp"
#include "starter_arguments.hpp"
#include "support/spelling.hpp"
#include "support/text.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <cctype>
#include <numeric>

namespace tile_verify {
namespace {

using Lines = std::vector<std::string>;

struct StarterVariable {
  std::string name;
  std::string declaration;
  Index example;
};

// Each string is JSON.
struct Starter {
  std::string purpose;
  std::vector<StarterVariable> variables;
  std::string space;
  Lines buffers;
  Lines operand;
  std::string output = R"("type": "f16")";
  std::string grid;
  std::string args;
};

bool lists(std::span<const std::string_view> keys, std::string_view key) { return std::ranges::count(keys, key) > 0; }

StarterVariable range(std::string name, Index least, Index most, Index example, Index step = 1) {
  const std::string multiple = step > 1 ? fmt::format(R"(, "multiple_of": {})", step) : "";
  return {std::move(name), fmt::format(R"({{"min": {}, "max": {}{}}})", least, most, multiple), example};
}

std::string data_buffer(std::string_view name) { return fmt::format(R"("{}": {{"role": "data"}})", name); }

Starter format_starter(const Format& format) {
  Starter starter{.purpose = fmt::format("dequantizes {} ({})", format.name, format.summary)};
  std::string operand = fmt::format(R"("format": "{}", "buffer": "weights")", format.name);
  const bool flat = lists(format.parts, "absmax");
  if (lists(format.options, "group")) {
    starter.variables.push_back({"group", "[64, 128]", 64});
    operand += R"(, "group": "group")";
  }
  if (flat) {
    starter.variables.push_back(range("count", 1, 20000, 32768));
    starter.space = R"([["i", "count"]])";
  } else if (format.summary.starts_with("[K, N]") || format.name.starts_with("gptq")) {
    starter.variables.push_back({"k", R"({"min": 1, "max": 256, "multiple_of": "group"})", 128});
    starter.variables.push_back(range("n", 8, 64, 16, 8));
    starter.space = R"([["k", "k"], ["n", "n"]])";
  } else {
    starter.variables.push_back(range("n", 1, 8, 8));
    starter.variables.push_back(range("k", format.block, 1024, 512, format.block));
    starter.space = R"([["n", "n"], ["k", "k"]])";
  }
  starter.operand = {operand};
  starter.buffers = {data_buffer("weights")};
  starter.args = R"("weights", )";
  for (std::string_view part : format.parts) {
    if (is_optional_part(part)) continue;
    starter.buffers.push_back(data_buffer(part));
    starter.operand.push_back(fmt::format(R"("{0}": "{0}")", part));
    starter.args += in_quotes(part) + ", ";
  }
  starter.args += flat ? R"("output", {"i32": "count"})" : R"("output", {"i32": "n"}, {"i32": "k"})";
  starter.grid = fmt::format(R"json("ceil_div({}, 128)")json", flat ? "count" : "n * k");
  return starter;
}

// The variables of a token and a pool, and the keys that name the pool.
std::string add_pool(Starter& starter, const LayoutRecipe& layout) {
  starter.variables.push_back(range("heads", 1, 3, 2));
  starter.variables.push_back({"head_size", "[16, 32]", 32});
  std::string keys = fmt::format(R"("layout": "{}")", layout.name);
  if (lists(layout.keys, "page_size")) {
    starter.variables.push_back({"page_size", "[8, 16, 32]", 16});
    keys += R"(, "page_size": "page_size")";
  }
  if (lists(layout.keys, "pages")) {
    starter.variables.push_back(range("pages", 1, 64, 8));
    keys += R"(, "pages": "pages")";
  }
  return keys;
}

std::string shape_args(const LayoutRecipe& layout) {
  return std::string(R"({"i32": "heads"}, {"i32": "head_size"})") +
         (lists(layout.keys, "page_size") ? R"(, {"i32": "page_size"})" : "");
}

Starter writer_starter(const LayoutRecipe& layout) {
  Starter starter{
      .purpose = fmt::format("writes tokens by slot into a {} cache, {}", layout.name, layout.summary),
      .variables = {range("tokens", 1, 32, 5)},
      .space = R"([["t", "tokens"], ["h", "heads"], ["d", "head_size"]])",
      .buffers = {data_buffer("new_tokens"), R"("slots": {"role": "slots", "type": "i64", "negative": true})"},
      .operand = {R"("layout": "row_major", "buffer": "new_tokens", "type": "f16")"},
      .grid = R"("tokens")",
      .args = R"("new_tokens", "slots", "output", )" + shape_args(layout)};
  starter.output += ", " + add_pool(starter, layout) + R"(, "slots": "slots")";
  return starter;
}

// How the sequences are found: by a table, by a CSR table, or by running totals.
void add_sequences(Starter& starter, const LayoutRecipe& layout) {
  const bool csr = lists(layout.keys, "indptr");
  if (lists(layout.keys, "table") || lists(layout.keys, "totals"))
    starter.buffers.push_back(
        fmt::format(R"("lens": {{"role": "lengths", "count": "batch", "min": {}, "max": "max_len"}})", csr ? 1 : 0));
  if (csr) {
    starter.buffers.emplace_back(R"("indices": {"role": "page_table"})");
    starter.buffers.emplace_back(R"json("indptr": {"role": "totals", "of": "ceil_div(lens, page_size)"})json");
    starter.buffers.emplace_back(R"("last_page_len": {"type": "i32", "values": "(lens - 1) % page_size + 1"})");
    starter.operand.emplace_back(R"("table": "indices", "indptr": "indptr", "lengths": "lens")");
    starter.args += R"("indices", "indptr", "last_page_len", )";
  } else if (lists(layout.keys, "table")) {
    starter.variables.push_back(
        {"columns", lists(layout.keys, "page_size") ? R"json("ceil_div(max_len, page_size)")json" : R"("max_len")",
         40});
    starter.buffers.emplace_back(R"("table": {"role": "page_table", "unused": ["stale", "minus_one"]})");
    starter.operand.emplace_back(R"("table": "table", "columns": "columns", "lengths": "lens")");
    starter.args += R"("table", "lens", )";
  } else if (lists(layout.keys, "totals")) {
    starter.buffers.emplace_back(R"("cu_seqlens": {"role": "totals", "of": "lens"})");
    starter.operand.emplace_back(R"("totals": "cu_seqlens")");
    starter.args += R"("cu_seqlens", )";
  }
}

Starter reader_starter(const LayoutRecipe& layout) {
  Starter starter{.purpose = fmt::format("gathers a batch from the {} layout, {}", layout.name, layout.summary),
                  .variables = {range("batch", 1, 3, 2), range("max_len", 1, 40, 40)},
                  .space = R"([["b", "batch"], ["s", "max_len"], ["h", "heads"], ["d", "head_size"]])",
                  .buffers = {data_buffer("pool")},
                  .output = R"("type": "f16", "masked": "zero")",
                  .grid = R"("max_len", "batch")",
                  .args = R"("pool", )"};
  starter.operand = {add_pool(starter, layout) + R"(, "buffer": "pool", "type": "f16")"};
  add_sequences(starter, layout);
  starter.args += "\"output\",\n             {\"i32\": \"max_len\"}, " + shape_args(layout);
  if (lists(layout.keys, "columns")) starter.args += R"(, {"i32": "columns"})";
  return starter;
}

Starter starter_for(const StarterOptions& options) {
  std::string name = options.name;
  std::ranges::transform(name, name.begin(), [](unsigned char letter) { return std::tolower(letter); });
  const auto format = std::ranges::find(all_formats(), name, &Format::name);
  const auto layout = std::ranges::find(all_layouts(), name, &LayoutRecipe::name);
  if (format == all_formats().end() && layout == all_layouts().end()) {
    std::vector<std::string_view> names;
    for (const Format& known : all_formats()) names.push_back(known.name);
    for (const LayoutRecipe& known : all_layouts()) names.push_back(known.name);
    throw BadInput(fmt::format("there is no format or layout {}; {}", excerpt(options.name), suggestion(name, names)));
  }
  if (options.writer && (layout == all_layouts().end() || !lists(layout->keys, "slots")))
    throw BadInput(
        fmt::format("a writer needs the layout of a paged cache, such as vllm_nhd, and {} is not one", name));
  if (format != all_formats().end()) return format_starter(*format);
  return options.writer ? writer_starter(*layout) : reader_starter(*layout);
}

constexpr std::string_view kStarterFile = R"(// A family of cases for a kernel that {}.
// Edit it to match your kernel, and then run `tile-verify check` on it.
{{
  "version": 1,

  // Each case draws its own values. Wherever a number goes, so does an expression in quotes.
  "variables": {{
    {}
  }},
  // What the kernel takes for granted, such as "a % 4 == 0" or "a <= b".
  "require": [],

  // What the kernel must compute: one value for each cell of the space.
  "space": {},
  "buffers": {{
    {}
  }},
  "operand": {{
    {}
  }},
  // The type is f32, f16, bf16 or code. A masked cell is "zero" or "untouched".
  "output": {{{}}},
  // Exact, unless you allow "any_zero_sign", "flushed_subnormals", "discarded_reads" or "scale_codes".
  "contract": {{}},

  // How it is launched. Add "flags", "include", "arch" or "shared" as you need them.
  "kernel": {{
    {},
    "grid": [{}], "block": [{}],{}
    // In the order of its parameters.
    "args": [{}]
  }}
}}
)";

constexpr std::string_view kSharedLine = R"(
    "shared": 0,  // It has dynamic shared memory: give the bytes.)";

// A family takes a brace in a string for the start of an expression.
std::string literal_text(std::string_view text) {
  std::string escaped;
  for (char letter : text) escaped.append(letter == '{' ? 2 : 1, letter);
  return in_quotes(escaped);
}

}  // namespace

std::string starter_kernel_keys(const StarterOptions& options) {
  return fmt::format(R"("{}": {}, "entry": {})", options.source.ends_with(".ptx") ? "ptx" : "source",
                     literal_text(options.source), literal_text(options.entry));
}

std::string starter_text(const StarterOptions& options) {
  Starter starter = starter_for(options);
  if (options.signature) starter.args = fitted_arguments(starter.args, options.signature->parameters);
  const std::vector<Index> block = options.signature ? options.signature->block : std::vector<Index>{128};
  const Index threads = std::reduce(block.begin(), block.end(), Index{1}, std::multiplies());
  starter.grid = replace_all(starter.grid, "128", std::to_string(threads));
  const bool asks_shared = options.signature && options.signature->has_dynamic_shared;
  Lines variables;
  for (const StarterVariable& variable : starter.variables)
    variables.push_back(in_quotes(variable.name) + ": " + variable.declaration);
  return fmt::format(kStarterFile, starter.purpose, joined(variables, ",\n    "), starter.space,
                     joined(starter.buffers, ",\n    "), joined(starter.operand, ",\n    "), starter.output,
                     starter_kernel_keys(options), starter.grid, fmt::join(block, ", "), asks_shared ? kSharedLine : "",
                     starter.args);
}

std::string example_text(const StarterOptions& options) {
  const Starter starter = starter_for(options);
  Lines variables;
  for (const StarterVariable& variable : starter.variables)
    variables.push_back(fmt::format(R"("{}": {})", variable.name, variable.example));
  return fmt::format(
      "{{\n  \"version\": 1,\n  \"variables\": {{{}}},\n  \"space\": {},\n  \"buffers\": {{\n    {}\n  }},\n"
      "  \"operand\": {{\n    {}\n  }},\n  \"output\": {{{}}}\n}}\n",
      joined(variables, ", "), starter.space, joined(starter.buffers, ",\n    "), joined(starter.operand, ",\n    "),
      starter.output);
}

}  // namespace tile_verify
