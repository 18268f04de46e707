#include "backends.hpp"

#include <tile_verify/cuda_backend.hpp>
#include <tile_verify/host_backend.hpp>
#include <tile_verify/ptx_backend.hpp>

namespace tile_verify::cli {
namespace {

std::unique_ptr<Backend> open_backend(const std::string& name) {
  if (name == "host") return host_backend();
  if (name == "ptx") return ptx_backend();
  return cuda_backend();
}

}  // namespace

Backends::Backends(std::string choice) : choice_(std::move(choice)) {
  if (choice_ != "auto") {
    named(choice_);
    return;
  }
  try {
    gpu_ = named("cuda");
  } catch (const BackendUnavailable&) {
    gpu_ = nullptr;
  }
}

std::vector<const Backend*> Backends::chosen(bool own_kernel) {
  if (choice_ != "auto") return {named(choice_)};
  std::vector<const Backend*> backends{named(own_kernel ? "ptx" : "host")};
  if (gpu_ != nullptr) backends.push_back(gpu_);
  return backends;
}

const Backend* Backends::named(const std::string& name) {
  std::unique_ptr<Backend>& backend = opened_[name];
  if (!backend) backend = open_backend(name);
  return backend.get();
}

}  // namespace tile_verify::cli
