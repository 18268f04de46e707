// A case as a picture.
#pragma once

#include <tile_verify/case.hpp>

#include "diagnose/facts.hpp"

#include <string>
#include <string_view>

namespace tile_verify {

// One HTML page that loads nothing and runs no script. Its size does not grow with the case's.
// `actual` has the size of the case's output; its wrong cells are marked and diagnosed.
std::string draw_page(const Case& c, std::optional<std::span<const std::uint8_t>> actual, std::string_view title,
                      const diagnosis::Explanation* run = nullptr);

// Of a run of any subject's kernel. `run` has no lines where that was right.
std::string draw_run(const diagnosis::Explanation& run, std::string_view title);

}  // namespace tile_verify
