#include "runtime/modules.hpp"

#include <fmt/format.h>
#include <tile_verify/refusal.hpp>

#include <algorithm>
#include <cstring>
#include <fstream>

#include "runtime/fat_binary.hpp"

namespace tile_verify::runtime {
namespace {

// As fatbinary_section.h has it.
struct FatBinaryWrapper {
  static constexpr int kLinked = 2;
  int magic;
  int version;
  const void* fat_binary;
  const void* const* linked_from;  // Ends with null. The linked one holds no PTX.
};

bool starts_with(const void* image, std::string_view magic) {
  return std::strncmp(static_cast<const char*>(image), magic.data(), magic.size()) == 0;
}

std::vector<const void*> fat_binaries_in(const void* image) {
  const auto& wrapper = *static_cast<const FatBinaryWrapper*>(image);
  if (wrapper.version != FatBinaryWrapper::kLinked) return {wrapper.fat_binary};
  std::vector<const void*> parts;
  for (const void* const* part = wrapper.linked_from; *part != nullptr; ++part) parts.push_back(*part);
  return parts;
}

std::span<const std::uint8_t> whole_fat_binary(const void* start) {
  const auto* bytes = static_cast<const std::uint8_t*>(start);
  return {bytes, fat_binary_size(std::span<const std::uint8_t, kFatHeaderBytes>(bytes, kFatHeaderBytes))};
}

[[noreturn]] void refuse_without_ptx(const std::string& held, int architecture) {
  throw CannotRun(
      fmt::format("the code has no PTX for sm_{0}, only {1}. Compile it with -gencode "
                  "arch=compute_{0},code=compute_{0} (CMake: CUDA_ARCHITECTURES {0}), or choose another --gpu",
                  architecture, held),
      cudaErrorNoKernelImageForDevice);
}

bool defines(const simulator::LoadedModule& unit, std::string_view kernel) {
  const ptx::Function* function = unit.source->function(kernel);
  return function != nullptr && function->is_entry && function->body;
}

}  // namespace

std::string Modules::ptx_in(std::span<const std::uint8_t> fat_binary) {
  const std::vector<Image> images = images_in(fat_binary);
  const Image* best = best_ptx(images, architecture_);
  std::string held;
  for (const Image& image : images) {
    held += fmt::format("{}{} for {}", held.empty() ? "" : ", ", image.is_ptx ? "PTX" : "machine code",
                        image.target.name());
    const Target machine{image.target.architecture, std::max(image.target.reach, Reach::Family)};
    if (best && !image.is_ptx && machine.runs_on(architecture_) && machine.architecture > best->target.architecture) {
      recorder_.record(Note{fmt::format("PTX for {} ran where a GPU would run machine code for {}, which may differ",
                                        best->target.name(), image.target.name())});
    }
  }
  if (best == nullptr) refuse_without_ptx(held.empty() ? "code of other kinds" : held, architecture_);
  return text_of(*best);
}

simulator::LoadedModule Modules::parse(std::string ptx) {
  auto source = std::make_shared<const ptx::Module>(std::move(ptx), "PTX");
  if (!Target::named(source->target()).runs_on(architecture_)) {
    throw BadInput(fmt::format("the PTX's .target is newer than this GPU, or another's alone: {} on sm_{}",
                               source->target(), architecture_));
  }
  if (spare_slots_.empty()) spare_slots_.push_back(slots_++);
  const std::uint32_t slot = spare_slots_.back();
  spare_slots_.pop_back();
  return {std::move(source), slot};
}

const std::vector<simulator::LoadedModule>& Modules::loaded(Module& module) {
  // Of linked files, the toolkit's own come without PTX, and most programs use nothing of theirs.
  std::exception_ptr lacking;
  for (const void* fat_binary : module.loaded.empty() ? module.fat_binaries : std::vector<const void*>{}) {
    try {
      module.loaded.push_back(parse(ptx_in(whole_fat_binary(fat_binary))));
    } catch (const CannotRun&) {
      if (!lacking) lacking = std::current_exception();
    }
  }
  if (module.loaded.empty() && lacking) std::rethrow_exception(lacking);
  return module.loaded;
}

void* Modules::register_fat_binary(const void* wrapper) {
  return modules_.add(std::make_shared<Module>(Module{fat_binaries_in(wrapper)}));
}

void* Modules::add_function(void* module, std::string_view mangled_name) {
  void*& handle = modules_[module].functions[std::string(mangled_name)];
  if (!handle)
    handle = functions_.add(std::make_shared<Function>(Function{modules_.at(module), std::string(mangled_name)}));
  return handle;
}

// Files that share a template's instance each register it. The first is as good as any.
void Modules::register_function(void* module, const void* host_stub, const char* mangled_name) {
  stubs_.try_emplace(host_stub, add_function(module, mangled_name));
}

void Modules::register_variable(void* module, const void* host_shadow, const char* mangled_name) {
  variables_.try_emplace(host_shadow, module, mangled_name);
}

void* Modules::load(const void* image, std::optional<std::size_t> size) {
  require(image != nullptr);
  const auto module = std::make_shared<Module>();
  if (starts_with(image, "\177ELF"))
    refuse_without_ptx("machine code (NVRTC gives PTX through nvrtcGetPTX)", architecture_);
  if (!size && starts_with(image, "\xB1\x43\x62\x46")) {
    module->fat_binaries = fat_binaries_in(image);
    loaded(*module);
  } else if (starts_fat_binary(image)) {
    const auto* bytes = static_cast<const std::uint8_t*>(image);
    module->loaded = {parse(ptx_in(size ? std::span(bytes, *size) : whole_fat_binary(image)))};
  } else {
    module->loaded = {parse(static_cast<const char*>(image))};
  }
  return modules_.add(module);
}

void* Modules::load_file(const char* path) {
  std::ifstream file(&at(path), std::ios::binary);
  require(file.good(), cudaErrorFileNotFound);
  const std::string contents(std::istreambuf_iterator<char>(file), {});
  return load(contents.c_str(), contents.size());
}

void Modules::unload(void* module) {
  for (const auto& [name, handle] : modules_[module].functions) functions_.remove(handle);
  std::erase_if(stubs_, [&](const auto& stub) { return !functions_.all().contains(stub.second); });
  std::erase_if(variables_, [&](const auto& variable) { return variable.second.first == module; });
  for (const simulator::LoadedModule& unit : modules_[module].loaded) {
    simulator_.unload(unit);
    // A graph may still hold one of its kernels.
    if (modules_.at(module).use_count() == 1) spare_slots_.push_back(unit.slot);
  }
  modules_.remove(module);
}

void Modules::reset_variables() {
  for (const auto& [handle, module] : modules_.all()) {
    for (const simulator::LoadedModule& unit : module->loaded) simulator_.unload(unit);
  }
}

void* Modules::function_named(void* module, std::string_view mangled_name) {
  require(std::ranges::any_of(loaded(modules_[module]), [&](const auto& unit) { return defines(unit, mangled_name); }),
          cudaErrorSymbolNotFound);
  return add_function(module, mangled_name);
}

void* Modules::handle_of(const void* stub_or_handle) const {
  const auto stub = stubs_.find(stub_or_handle);
  void* handle = stub == stubs_.end() ? const_cast<void*>(stub_or_handle) : stub->second;
  require(functions_.all().contains(handle), cudaErrorInvalidDeviceFunction);
  return handle;
}

const std::shared_ptr<Function>& Modules::function(const void* stub_or_handle) const {
  return functions_.at(handle_of(stub_or_handle));
}

const simulator::Kernel& Modules::kernel_of(Function& function) {
  if (function.failure) std::rethrow_exception(function.failure);
  if (function.kernel) return *function.kernel;
  try {
    for (const simulator::LoadedModule& unit : loaded(*function.module)) {
      if (defines(unit, function.mangled_name)) return function.kernel.emplace(unit, function.mangled_name);
    }
    throw CannotRun("its module's PTX does not define it", cudaErrorInvalidDeviceFunction);
  } catch (const std::runtime_error& error) {
    const auto* known = dynamic_cast<const CannotRun*>(&error);
    function.failure = std::make_exception_ptr(CannotRun(ptx::plain_name(function.mangled_name) + ": " + error.what(),
                                                         known ? known->status : cudaErrorNotSupported));
  }
  std::rethrow_exception(function.failure);
}

simulator::Range Modules::variable_named(void* module, std::string_view mangled_name) {
  for (const simulator::LoadedModule& unit : loaded(modules_[module])) {
    const ptx::Declaration* declared = unit.source->variable(mangled_name);
    if (declared == nullptr || declared->is_extern) continue;
    if (const auto range = simulator_.variable(unit, mangled_name)) return *range;
  }
  throw Failure{cudaErrorSymbolNotFound};
}

simulator::Range Modules::variable(const void* host_shadow) {
  const auto found = variables_.find(host_shadow);
  require(found != variables_.end(), cudaErrorInvalidSymbol);
  return variable_named(found->second.first, found->second.second);
}

}  // namespace tile_verify::runtime
