#include "support/text.hpp"

#include <fmt/format.h>

#include <array>
#include <bit>

namespace tile_verify {

// fmt::group_digits prints a negative number as an unsigned one.
std::string count_text(Index count) {
  const auto bits = static_cast<std::uint64_t>(count);
  return fmt::format("{}{}", count < 0 ? "-" : "", fmt::group_digits(count < 0 ? 0 - bits : bits));
}

std::string count_text(Index count, std::string_view noun) {
  return fmt::format("{} {}{}", count_text(count), noun, count == 1 ? "" : "s");
}

std::string size_text(Index bytes) {
  if (bytes < 1024) return count_text(bytes, "byte");
  constexpr std::array kUnits{"KiB", "MiB", "GiB", "TiB", "PiB", "EiB"};
  const auto tens_of_bits = (std::bit_width(static_cast<std::uint64_t>(bytes)) - 1) / 10;
  const double size = static_cast<double>(bytes) / static_cast<double>(Index{1} << 10 * tens_of_bits);
  return fmt::format("{:.1f} {}", size, kUnits[tens_of_bits - 1]);
}

std::string replace_all(std::string text, std::string_view part, std::string_view replacement) {
  for (std::size_t at = 0; (at = text.find(part, at)) != std::string::npos; at += replacement.size())
    text.replace(at, part.size(), replacement);
  return text;
}

std::string joined(std::span<const std::string> parts, std::string_view separator) {
  std::string text;
  for (const std::string& part : parts) text.append(&part == parts.data() ? "" : separator).append(part);
  return text;
}

}  // namespace tile_verify
