#include "trace/guards.hpp"

#include <algorithm>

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

std::vector<GuardedAccess> guarded_accesses(const Tracer::TracedLaunch& launch) {
  const Program& program = launch.kernel.program();
  std::vector<GuardedAccess> accesses;
  for (std::uint32_t site = 0; site < program.sites.size(); ++site) {
    const std::string_view opcode = program.sites[site].opcode;
    const auto has = [&](std::string_view part) { return opcode.find(part) != std::string_view::npos; };
    const auto is = [&](std::string_view start) { return opcode.starts_with(start); };
    if (!has(".global") && (has(".shared") || has(".local") || has(".param") || has(".const"))) continue;
    const bool is_store = is("st.") || is("atom.") || is("red.") || (is("cp.") && has(".global.shared"));
    if (is_store || is("ld.") || is("cp.")) accesses.push_back({site, is_store});
  }
  for (const auto& [branch, condition] : launch.conditions) {
    const std::vector<bool> taken = sites_reached(program, static_cast<std::size_t>(branch->immediate), branch);
    const std::vector<bool> fallen = sites_reached(program, branch + 1 - program.ops.data(), branch);
    for (GuardedAccess& access : accesses) {
      if (taken[access.site] != fallen[access.site]) access.conditions.push_back(condition);
    }
  }
  return accesses;
}

}  // namespace tile_verify::ptx
