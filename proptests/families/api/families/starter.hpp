// A family to start from, for a kernel that reads a named format, or reads or writes a named layout.
#pragma once

#include <tile_verify/case.hpp>

#include <string>

namespace tile_verify {

// What a PTX file states of its kernel.
struct KernelSignature {
  std::vector<std::string> parameters;  // Each is "pointer", "struct", or a scalar's type as a case file spells it.
  std::vector<Index> block;
  bool has_dynamic_shared = false;
};

struct StarterOptions {
  std::string name;  // Of a format or a layout.
  bool writer = false;
  std::string source = "kernel.cu";  // Relative to the file. A .ptx file is taken as it is.
  std::string entry = "my_kernel";
  std::optional<KernelSignature> signature;
};

// Commented, and a valid family as it stands. Throws BadInput for an unknown name, with the nearest.
std::string starter_text(const StarterOptions& options);

// "source": "kernel.cu", "entry": "my_kernel"
std::string starter_kernel_keys(const StarterOptions& options);

// The same description at one small shape, as a user writes it. It has no kernel.
std::string example_text(const StarterOptions& options);

}  // namespace tile_verify
