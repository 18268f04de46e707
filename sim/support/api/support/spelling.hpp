// Help with a name that was typed wrong.
#pragma once

#include <span>
#include <string>
#include <string_view>

namespace tile_verify {

// Insertions, deletions, replacements and swaps of neighbours, whatever the case. It takes a.size() * b.size() steps.
std::size_t edit_distance(std::string_view a, std::string_view b);

// The end of a sentence about an unknown name: `did you mean "tile"?`, or `the choices are "a", "b" and "c"`.
std::string suggestion(std::string_view typed, std::span<const std::string_view> valid);

// In double quotes, with JSON's escapes.
std::string in_quotes(std::string_view text);

// The same for a message: a long text is cut short.
std::string excerpt(std::string_view text);

}  // namespace tile_verify
