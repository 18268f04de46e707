// A case as a picture.
#pragma once

#include <tile_verify/case.hpp>

#include <string>
#include <string_view>

namespace tile_verify {

// One HTML page that loads nothing and runs no script. Its size does not grow with the case's.
// `actual` has the size of the case's output; its wrong cells are marked and diagnosed.
std::string draw_page(const Case& c, std::optional<std::span<const std::uint8_t>> actual, std::string_view title);

}  // namespace tile_verify
