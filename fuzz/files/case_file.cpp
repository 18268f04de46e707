// Any text is refused, or is a case that saves and loads back equal.
#include <tile_verify/case_file.hpp>

#include "fuzzing.hpp"

extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
  using namespace tile_verify;
  const std::string_view text = fuzzing::text_of(data, size);
  if (fuzzing::names_a_file(text)) return -1;
  Case c;
  try {
    c = parse_case(text, "/cases");
  } catch (const BadInput&) {
    return 0;
  }
  if (c.kernel) c.kernel->path = "/cases/kernel";  // Any other path may pass through one of this machine's links.
  if (c.kernel) c.kernel->include_folders.clear();
  for (UserKernel& next : c.kernel ? std::span(c.kernel->followed_by) : std::span<UserKernel>()) {
    next.path = c.kernel->path;
    next.include_folders.clear();
  }
  fuzzing::require(parse_case(case_text(c, "/cases"), "/cases") == c, "a saved case loads back equal");
  return 0;
}
