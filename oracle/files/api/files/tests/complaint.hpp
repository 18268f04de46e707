// For tests of what a user is told.
#pragma once

#include <tile_verify/refusal.hpp>

#include <functional>
#include <string>

namespace tile_verify::testing {

// The message of the BadInput that the code throws.
inline std::string complaint_of(const std::function<void()>& code) {
  try {
    code();
  } catch (const BadInput& error) {
    return error.what();
  }
  return "(accepted)";
}

inline std::string replaced(std::string text, std::string_view old, std::string_view replacement) {
  return text.replace(text.find(old), old.size(), replacement);  // Throws if it is not there.
}

}  // namespace tile_verify::testing
