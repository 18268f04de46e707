// Someone's own kernel as a PTX module, compiled or read once however many cases use it.
#pragma once

#include "compile/cache.hpp"
#include "ptx/memo.hpp"
#include "ptx/module.hpp"

#include <tile_verify/user_kernel.hpp>

namespace tile_verify::compile {

class Modules {
 public:
  // The same module until one of the user's files changes. For any number of threads.
  // Throws BadInput, or BackendUnavailable where there is no nvcc.
  std::shared_ptr<const ptx::Module> of(const UserKernel& kernel) const;

 private:
  struct Loaded {
    std::shared_ptr<const ptx::Module> module;
    Paths watched;
    std::string fingerprint;
  };

  static Loaded load(const UserKernel& kernel);

  mutable ptx::Memo<std::vector<std::string>, Loaded> loaded_{256};
};

}  // namespace tile_verify::compile
