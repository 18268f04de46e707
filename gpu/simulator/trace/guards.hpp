// The branches that decide whether an instruction runs, and the instructions that order it.
#pragma once

#include "trace/tracer.hpp"

namespace tile_verify::ptx {

// For each site of the launch's kernel, whether or not it ran: the conditions of the branches that did run, and that
// can reach it one way but not the other.
using Guards = std::vector<std::vector<Origin>>;

Guards guards_in(const Tracer::TracedLaunch& launch);

enum class GlobalAccess : std::uint8_t { None, Load, Store };

// An access at a generic address may be one.
GlobalAccess global_access_of(std::string_view opcode);

// The lines of the few barriers, fences and atomics that stand nearest to this site.
std::vector<std::string> ordering_near(const Program& program, std::uint32_t site);

}  // namespace tile_verify::ptx
