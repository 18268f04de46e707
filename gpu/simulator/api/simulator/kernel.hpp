// A decoded kernel, with the module that it points into.
#pragma once

#include "simulator/launch.hpp"

#include <memory>

namespace tile_verify::ptx {

struct Kernel {
  // Throws BadInput or Unsupported.
  Kernel(std::shared_ptr<const Module> source, std::string_view entry)
      : module(std::move(source)), program(decode(*module, find_entry(*module, entry))) {}
  Kernel(std::string_view text, std::string_view file, std::string_view entry)
      : Kernel(std::make_shared<const Module>(std::string(text), std::string(file)), entry) {}

  std::shared_ptr<const Module> module;
  Program program;
};

}  // namespace tile_verify::ptx
