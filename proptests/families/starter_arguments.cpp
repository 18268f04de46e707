#include "starter_arguments.hpp"

#include "files/node.hpp"
#include "support/spelling.hpp"

#include <fmt/format.h>

#include <deque>

namespace tile_verify {

std::string fitted_arguments(const std::string& usual, std::span<const std::string> parameters) {
  std::deque<std::string> pointers;
  std::deque<std::string> integers;
  const Document list = Document::parse("[" + usual + "]", ".");
  for (const Node& item : Node(list).items())
    (item.is_text() ? pointers : integers).push_back(in_quotes((item.is_text() ? item : item["i32"]).text()));

  std::string text;
  for (const std::string& type : parameters) {
    // nvcc does not always mark a pointer as one.
    const bool is_pointer = type == "pointer" || (type == "i64" && !pointers.empty());
    std::deque<std::string>& guesses = is_pointer ? pointers : integers;
    const bool is_guessed = (is_pointer || type.starts_with('i')) && !guesses.empty();
    const std::string value = is_guessed ? guesses.front() : is_pointer ? "null" : type == "struct" ? "[]" : "0";
    if (is_guessed) guesses.pop_front();
    text += fmt::format("\n      {}{}{}", is_pointer ? value : fmt::format(R"({{"{}": {}}})", type, value),
                        &type == &parameters.back() ? "" : ",",
                        is_guessed   ? ""
                        : is_pointer ? "  // Fill it in, unless it is one of the scratch pointers that Triton adds."
                                     : "  // Fill it in.");
  }
  return text + "\n    ";
}

}  // namespace tile_verify
