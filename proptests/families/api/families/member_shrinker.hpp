// Shrinks a family's failure by lowering its variables, so that every case tried is one that the file allows.
#pragma once

#include "families/template.hpp"

namespace tile_verify::family {

using MemberFails = std::function<bool(const Member&)>;

Member shrink_member(const Template& family, Member failing, const MemberFails& still_fails);

}  // namespace tile_verify::family
