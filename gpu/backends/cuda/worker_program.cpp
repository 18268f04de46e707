#include "worker_program.hpp"

// clang-format off
asm(".pushsection .rodata\ntile_verify_worker_start:\n"
    ".incbin \"" WORKER_FILE "\"\n"
    "tile_verify_worker_end:\n.popsection");
// clang-format on
extern "C" [[gnu::visibility("hidden")]] const char tile_verify_worker_start[], tile_verify_worker_end[];

namespace tile_verify::cuda {

std::string_view worker_program() { return {+tile_verify_worker_start, +tile_verify_worker_end}; }

}  // namespace tile_verify::cuda
