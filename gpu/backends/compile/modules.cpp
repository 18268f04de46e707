#include "compile/modules.hpp"

#include "compile/nvcc.hpp"
#include "support/filesystem.hpp"

#include <fmt/format.h>
#include <tile_verify/refusal.hpp>

namespace tile_verify::compile {
namespace {

constexpr std::uintmax_t kLargestKernelFile = 256 << 20;

void check_kernel_file(const std::string& path) {
  std::error_code error;
  const std::uintmax_t size = std::filesystem::file_size(path, error);
  if (error) throw BadInput(fmt::format("{}: cannot read the kernel: {}", path, error.message()));
  if (size > kLargestKernelFile)
    throw BadInput(fmt::format("{}: a kernel's file may have 256 MiB, and this has {} bytes", path, size));
}

// Some two hundred headers of the system and the toolkit are not worth a look for every case.
Paths users_files(Paths inputs, const std::filesystem::path& nvcc) {
  const std::string toolkit = nvcc.parent_path() / "..";
  std::erase_if(inputs, [&](const std::filesystem::path& input) {
    return input.native().starts_with(toolkit) || input.native().starts_with("/usr/include/") ||
           input.native().starts_with("/usr/lib/");
  });
  return inputs;
}

}  // namespace

Modules::Loaded Modules::load(const UserKernel& kernel) {
  check_kernel_file(kernel.path);
  const std::string name = std::filesystem::path(kernel.path).filename();
  if (kernel.language == KernelLanguage::Ptx) {
    std::string fingerprint = fingerprint_of({kernel.path});
    std::optional<std::string> text = contents_of(kernel.path);
    if (!text) throw BadInput(kernel.path + ": cannot read the kernel");
    return {std::make_shared<const ptx::Module>(std::move(*text), name), {kernel.path}, std::move(fingerprint)};
  }
  const std::filesystem::path nvcc = find_nvcc();
  Compiled compiled = compile_to_ptx(nvcc, kernel);
  const Paths watched = users_files(std::move(compiled.inputs), nvcc);
  return {std::make_shared<const ptx::Module>(std::move(compiled.ptx), name + "'s PTX"), watched,
          fingerprint_of(watched)};
}

std::shared_ptr<const ptx::Module> Modules::of(const UserKernel& kernel) const {
  const auto key = kernel.language == KernelLanguage::Ptx ? std::vector{kernel.path} : nvcc_arguments(kernel);
  const auto is_fresh = [](const Loaded& known) { return fingerprint_of(known.watched) == known.fingerprint; };
  return loaded_.get(key, [&] { return std::make_shared<const Loaded>(load(kernel)); }, is_fresh)->module;
}

}  // namespace tile_verify::compile
