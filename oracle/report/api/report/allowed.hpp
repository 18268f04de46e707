// What became of each allowance, for people and for programs.
#pragma once

#include "allow/allow_list.hpp"
#include "files/json_text.hpp"

namespace tile_verify {

// One line for each entry: how many faults it covered, or that it matched nothing.
std::string allowances_text(std::span<const AllowanceUse> uses);
JsonText allowances_json(std::span<const AllowanceUse> uses);

}  // namespace tile_verify
