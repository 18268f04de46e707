#include "expect/allowance.hpp"

#include <fnmatch.h>

namespace tile_verify {
namespace {

// Only '*' is special, since a kernel's name may hold brackets.
bool fits_pattern(std::string_view pattern, std::string_view text) {
  std::string escaped;
  for (char letter : pattern) {
    if (letter == '[' || letter == '?' || letter == '\\') escaped += '\\';
    escaped += letter;
  }
  return fnmatch(escaped.c_str(), std::string(text).c_str(), 0) == 0;
}

bool covers_kernel(std::string_view pattern, std::string_view kernel) {
  return fits_pattern(pattern, kernel) || fits_pattern(pattern, without_template_arguments(kernel));
}

struct SourceLine {
  std::string_view file;  // Without its folders, which differ from one checkout to the next.
  std::string_view line;  // Empty if none is given.

  explicit SourceLine(std::string_view source) : file(source.substr(source.rfind('/') + 1)) {
    const std::size_t colon = file.rfind(':');
    if (colon == std::string_view::npos) return;
    line = file.substr(colon + 1);
    file = file.substr(0, colon);
  }
};

bool covers_source(const SourceLine& pattern, const SourceLine& source) {
  return fits_pattern(pattern.file, source.file) && (pattern.line.empty() || fits_pattern(pattern.line, source.line));
}

}  // namespace

std::string_view without_template_arguments(std::string_view kernel) { return kernel.substr(0, kernel.find('<')); }

bool covers(const Allowance& allowance, const Fault& fault) {
  return allowance.kind == fault.kind && (allowance.kernel.empty() || covers_kernel(allowance.kernel, fault.kernel)) &&
         (allowance.source.empty() || covers_source(SourceLine(allowance.source), SourceLine(fault.source)));
}

}  // namespace tile_verify
