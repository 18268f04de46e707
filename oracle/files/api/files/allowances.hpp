// A list of allowed faults as JSON, in a contract or in a file of its own.
#pragma once

#include <tile_verify/fault_kind.hpp>

#include "files/json_text.hpp"
#include "files/node.hpp"

namespace tile_verify {

std::vector<Allowance> read_allowances(const Node& list);
JsonText allowance_json(const Allowance& allowance);
JsonText allowances_json(std::span<const Allowance> allowances);

}  // namespace tile_verify
