// The outputs of a case that has several, each with its own operand.
#include "case/outputs.hpp"
#include "files/case_reader.hpp"
#include "files/words.hpp"

#include <fmt/format.h>

namespace tile_verify {

void read_outputs(Case& c, const Node& node) {
  const auto members = node.members();
  if (members.empty()) node.refuse("name at least one output");
  if (members.size() > limits::kOutputs)
    node.refuse(fmt::format("{} outputs are more than the limit of {}", members.size(), limits::kOutputs),
                Refusal::TooLarge);
  const Space shared = c.space;
  std::vector<FurtherOutput> outputs;
  for (const auto& [name, member] : members) {
    c.space = member.has("space") || shared.axes.empty() ? read_space(member["space"]) : shared;
    read_operand(c, member["operand"]);
    read_output(c, member, words::list("space", "operand"));
    c.output.name = name;
    outputs.push_back({c.space, c.operand, c.output});
  }
  c.space = std::move(outputs[0].space);
  c.operand = std::move(outputs[0].operand);
  c.output = std::move(outputs[0].output);
  c.more_outputs.assign(outputs.begin() + 1, outputs.end());
}

}  // namespace tile_verify
