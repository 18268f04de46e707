#include "trace/guards.hpp"

namespace tile_verify::ptx {
namespace {

// By site. The search ends at the branch itself, or a loop would reach everything both ways.
std::vector<bool> sites_reached(const Program& program, std::size_t first, const Op* branch) {
  std::vector<bool> seen(program.ops.size());
  std::vector<bool> sites(program.sites.size());
  for (std::vector<std::size_t> open{first}; !open.empty();) {
    const std::size_t at = open.back();
    open.pop_back();
    if (at >= seen.size() || seen[at] || &program.ops[at] == branch) continue;
    const Op& op = program.ops[at];
    seen[at] = true;
    sites[op.site] = true;
    if (op.kind == OpKind::Jump || op.kind == OpKind::Branch) open.push_back(static_cast<std::size_t>(op.immediate));
    if (op.kind != OpKind::Jump && op.kind != OpKind::Exit) open.push_back(at + 1);
  }
  return sites;
}

}  // namespace

Guards guards_in(const Tracer::TracedLaunch& launch) {
  const Program& program = launch.kernel.program();
  Guards guards(program.sites.size());
  for (const auto& [branch, condition] : launch.conditions) {
    const std::vector<bool> taken = sites_reached(program, static_cast<std::size_t>(branch->immediate), branch);
    const std::vector<bool> fallen = sites_reached(program, branch + 1 - program.ops.data(), branch);
    for (std::size_t site = 0; site < guards.size(); ++site) {
      if (taken[site] != fallen[site]) guards[site].push_back(condition);
    }
  }
  return guards;
}

GlobalAccess global_access_of(std::string_view opcode) {
  const auto has = [&](std::string_view part) { return opcode.find(part) != std::string_view::npos; };
  const auto is = [&](std::string_view start) { return opcode.starts_with(start); };
  if (!has(".global") && (has(".shared") || has(".local") || has(".param") || has(".const"))) return GlobalAccess::None;
  if (is("st.") || is("atom.") || is("red.") || has(".global.shared")) return GlobalAccess::Store;
  return is("ld.") || (is("cp.") && has(".global")) ? GlobalAccess::Load : GlobalAccess::None;
}

std::vector<std::string> ordering_near(const Program& program, std::uint32_t site) {
  constexpr std::size_t kMostLines = 6;
  constexpr std::array kStarts{"bar.", "barrier.", "mbarrier.", "membar.", "fence.", "atom.", "red."};
  std::vector<std::uint32_t> sites;
  for (std::uint32_t each = 0; each < program.sites.size(); ++each) {
    if (std::ranges::any_of(kStarts, [&](auto start) { return program.sites[each].opcode.starts_with(start); }))
      sites.push_back(each);
  }
  std::ranges::stable_sort(sites, {}, [&](std::uint32_t each) { return std::max(each, site) - std::min(each, site); });
  std::map<std::string, std::uint32_t> nearest;
  for (const std::uint32_t each : sites) {
    if (nearest.size() < kMostLines) nearest.try_emplace(program.source_of(each), each);
  }
  std::vector<std::string> lines;
  for (const auto& [line, its_site] : nearest) lines.push_back(line);
  std::ranges::sort(lines, {}, [&](const std::string& line) { return nearest.at(line); });
  return lines;
}

}  // namespace tile_verify::ptx
