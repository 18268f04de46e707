// How messages spell numbers and lists.
#pragma once

#include <tile_verify/space.hpp>

#include <span>
#include <string>
#include <string_view>

namespace tile_verify {

// "18,432"
std::string count_text(Index count);

// "1 cell", "18,432 cells"
std::string count_text(Index count, std::string_view noun);

// "12 bytes", "1.5 GiB"
std::string size_text(Index bytes);

std::string replace_all(std::string text, std::string_view part, std::string_view replacement);

std::string joined(std::span<const std::string> parts, std::string_view separator);

}  // namespace tile_verify
