// Users' text, made safe for where it is going.
#pragma once

#include <string>
#include <string_view>

namespace tile_verify {

// One line of valid UTF-8: control characters and stray bytes become escapes such as \x1b.
std::string printable(std::string_view text);

// The same for each line of a compiler's message.
std::string printable_lines(std::string_view text);

// For an element or an attribute. Line breaks stay.
std::string xml_text(std::string_view text);

// One word of a POSIX shell command.
std::string shell_word(std::string_view text);

// A short name of letters, digits, '_' and '-', which cannot leave its folder or be taken for an option.
std::string file_name_from(std::string_view text);

}  // namespace tile_verify
