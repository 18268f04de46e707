#include "files/allowances.hpp"

namespace tile_verify {
namespace {

FaultKind read_fault_kind(const Node& node) {
  std::vector<std::string_view> names;
  for (std::uint8_t kind = 0; FaultKind{kind} <= FaultKind::RefusedLaunch; ++kind)
    names.push_back(name_of(FaultKind{kind}));
  return node.choice<FaultKind>("kind of fault", names);
}

// An empty one would allow far more than its writer meant.
std::string read_filled_text(const Node& node) {
  const std::string& text = node.raw_text();
  const std::size_t first = text.find_first_not_of(" \t\r\n");
  if (first == std::string::npos) node.refuse("this may not be empty");
  return text.substr(first, text.find_last_not_of(" \t\r\n") + 1 - first);
}

}  // namespace

std::vector<Allowance> read_allowances(const Node& list) {
  std::vector<Allowance> allowances;
  for (const Node& node : list.items()) {
    node.allow_keys({"kind", "kernel", "source", "reason"});
    const auto text_or_any = [&](std::string_view key) { return node.has(key) ? read_filled_text(node[key]) : ""; };
    allowances.push_back({.kind = read_fault_kind(node["kind"]),
                          .kernel = text_or_any("kernel"),
                          .source = text_or_any("source"),
                          .reason = read_filled_text(node["reason"])});
  }
  return allowances;
}

JsonText allowance_json(const Allowance& allowance) {
  JsonText json = JsonText::object();
  json.add("kind", JsonText::string(name_of(allowance.kind)));
  if (!allowance.kernel.empty()) json.add("kernel", JsonText::string(allowance.kernel));
  if (!allowance.source.empty()) json.add("source", JsonText::string(allowance.source));
  // One that was made in C++ may have none, and its case must still load.
  return json.add("reason", JsonText::string(allowance.reason.empty() ? "none given" : allowance.reason));
}

JsonText allowances_json(std::span<const Allowance> allowances) {
  JsonText json = JsonText::list();
  for (const Allowance& allowance : allowances) json.add(allowance_json(allowance));
  return json;
}

}  // namespace tile_verify
