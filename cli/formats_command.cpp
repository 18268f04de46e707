#include <fmt/format.h>

#include "commands.hpp"
#include "families/family.hpp"
#include "families/starter.hpp"
#include "files/case_writer.hpp"
#include "files/node.hpp"
#include "formats/catalog.hpp"

namespace tile_verify::cli {
namespace {

void list_formats() {
  constexpr std::string_view kRow = "{:<17} {:<19} {}\n";
  fmt::print(kRow, "FORMAT", "HELD TO", "STORES");
  for (const Format& format : all_formats())
    fmt::print(kRow, format.name, format.held_to.empty() ? "-" : format.held_to, format.summary);
  fmt::print("\n{:<17} {}\n", "LAYOUT", "STORES");
  for (const LayoutRecipe& layout : all_layouts()) fmt::print("{:<17} {}\n", layout.name, layout.summary);
  fmt::print(
      "\n`tile-verify formats NAME` shows what one stands for, and `tile-verify init NAME` starts a file with it.\n");
}

// Codebooks and other buffers that the name adds come after those of the file.
void print_expansion(const StarterOptions& options) {
  const std::string written = example_text(options);
  Document document = Document::parse(written, ".");
  const std::size_t own_buffers = Node(document)["buffers"].members().size();
  const Case c = family_source(std::move(document))->draw(1, 0);

  JsonText expansion = JsonText::object();
  JsonText added = JsonText::object();
  for (const Buffer& buffer : std::span(c.buffers).subspan(own_buffers))
    added.add(buffer.name, buffer_json(buffer, "."));
  if (!added.empty()) expansion.add("buffers", std::move(added));
  expansion.add("operand", operand_json(c, c.operand));
  if (c.output.layout) expansion.add("output", output_json(c, c.output));
  fmt::print("// In this file:\n{}// the name stands for:\n{}", written, expansion.text());
}

}  // namespace

Exit formats(const StarterOptions& options) {
  if (options.name.empty()) {
    list_formats();
  } else {
    print_expansion(options);
  }
  return Exit::Right;
}

}  // namespace tile_verify::cli
