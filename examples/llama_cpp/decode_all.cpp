// Decodes every kernel that a library holds for sm_80, launched or not. Usage: decode_all LIBRARY
#include <fmt/format.h>

#include "runtime/fat_binary.hpp"
#include "simulator/simulator.hpp"
#include "support/filesystem.hpp"

using namespace tile_verify;

int main(int argc, char** argv) try {
  if (argc != 2) throw std::invalid_argument("usage: decode_all LIBRARY");
  constexpr std::string_view kStart{"\x50\xED\x55\xBA\x01\x00\x10\x00", 8};
  const std::string library = read_file(argv[1]);
  int kernels = 0;
  int failures = 0;
  for (std::size_t at = library.find(kStart); at != std::string::npos; at = library.find(kStart, at + 1)) {
    const std::span rest(reinterpret_cast<const std::uint8_t*>(&library[at]), library.size() - at);
    const std::vector<runtime::Image> images = runtime::images_in(rest);
    const runtime::Image* image = runtime::best_ptx(images, 80);
    if (image == nullptr) continue;
    const auto module = std::make_shared<const ptx::Module>(runtime::text_of(*image), "PTX");
    for (const auto& [name, function] : module->functions()) {
      if (!function.is_entry) continue;
      ++kernels;
      try {
        const simulator::Kernel decoded({module}, name);
      } catch (const std::exception& error) {
        ++failures;
        fmt::print("{}: {}\n", ptx::plain_name(name), error.what());
      }
    }
  }
  fmt::print("{} of {} kernels decode\n", kernels - failures, kernels);
  return failures == 0 && kernels > 0 ? 0 : 1;
} catch (const std::exception& error) {
  std::fputs(error.what(), stderr);
  return 2;
}
