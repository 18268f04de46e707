#include "host_frames.hpp"

#include <backtrace.h>
#include <dlfcn.h>
#include <execinfo.h>
#include <fmt/format.h>
#include <link.h>

#include <algorithm>
#include <array>
#include <bit>
#include <filesystem>
#include <utility>

#include "ptx/entry.hpp"

namespace tile_verify::runtime {
namespace {

constexpr int kMostStackDepth = 32;
constexpr std::size_t kMostFrames = 3;

struct Frame {
  std::string function;
  std::string line;  // Such as "test.cu:12", where the program was compiled with -g.
};

std::string base_name(const char* path) { return std::filesystem::path(path).filename(); }

void ignore_error(void* /*data*/, const char* /*message*/, int /*number*/) {}

// libbacktrace knows only the libraries that were loaded when it first looked, and cannot free a state.
backtrace_state* debug_information() {
  static backtrace_state* state = nullptr;
  static unsigned long long known_loads = 0;
  unsigned long long loads = 0;
  dl_iterate_phdr(
      [](dl_phdr_info* info, std::size_t /*size*/, void* into) {
        *static_cast<unsigned long long*>(into) = info->dlpi_adds;
        return 1;
      },
      &loads);
  if (std::exchange(known_loads, loads) != loads) state = backtrace_create_state(nullptr, 0, ignore_error, nullptr);
  return state;
}

// More than one where calls were inlined, and none where the file was stripped.
std::vector<Frame> frames_at(std::uintptr_t address) {
  std::vector<Frame> frames;
  const auto add_line = [](void* into, std::uintptr_t /*address*/, const char* file, int line, const char* function) {
    if (function != nullptr && file != nullptr) {
      static_cast<std::vector<Frame>*>(into)->push_back({function, fmt::format("{}:{}", base_name(file), line)});
    }
    return 0;
  };
  const auto add_symbol = [](void* into, std::uintptr_t /*address*/, const char* name, std::uintptr_t /*start*/,
                             std::uintptr_t /*size*/) {
    if (name != nullptr) static_cast<std::vector<Frame>*>(into)->push_back({name});
  };
  backtrace_pcinfo(debug_information(), address, add_line, ignore_error, &frames);
  if (frames.empty()) backtrace_syminfo(debug_information(), address, add_symbol, ignore_error, &frames);
  for (Frame& frame : frames) {
    if (frame.function.starts_with("_Z")) frame.function = ptx::plain_name(frame.function);
  }
  return frames;
}

bool is_runtime_library(std::string_view file) {
  return std::ranges::any_of(std::array{"libtile_verify_runtime.so", "libcudart.so", "libcuda.so", "libcublas.so"},
                             [&](const char* name) { return file.starts_with(name); });
}

// nvcc's stubs, and the templates in cuda_runtime.h.
bool is_plumbing(const Frame& frame, const std::string& callee) {
  const std::string_view name = frame.function;
  const auto stem = [](std::string_view function) { return function.substr(0, function.find('<')); };
  return stem(name) == stem(callee) || name.find("__device_stub") != std::string_view::npos ||
         name.starts_with("__cuda") || name.starts_with("libcudart_static") || name.starts_with("cudaError cuda") ||
         frame.line.starts_with("cuda_runtime.h:");
}

}  // namespace

std::vector<void*> host_stack() {
  std::vector<void*> stack(kMostStackDepth);
  stack.resize(backtrace(stack.data(), kMostStackDepth));
  return stack;
}

std::vector<std::string> frames_of(const std::vector<void*>& stack, const std::string& callee) {
  std::vector<std::string> named;
  std::vector<std::string> nameless;
  for (void* returns_to : stack) {
    Dl_info library{};
    if (dladdr(returns_to, &library) == 0) continue;
    const std::string file = base_name(library.dli_fname);
    if (is_runtime_library(file) || file.starts_with("libc.so")) continue;
    const auto address = std::bit_cast<std::uintptr_t>(returns_to) - 1;
    if (nameless.size() < kMostFrames) {
      nameless.push_back(fmt::format("{}+{:#x}", file, address - std::bit_cast<std::uintptr_t>(library.dli_fbase)));
    }
    for (const Frame& frame : frames_at(address)) {
      if (named.empty() && is_plumbing(frame, callee)) continue;
      named.push_back(fmt::format("{} ({})", frame.function, frame.line.empty() ? file : frame.line));
      if (named.size() == kMostFrames || frame.function == "main") return named;
    }
  }
  return named.empty() ? nameless : named;
}

}  // namespace tile_verify::runtime
