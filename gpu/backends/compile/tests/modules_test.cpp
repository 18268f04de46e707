#include "compile/modules.hpp"

#include "compile/nvcc.hpp"
#include "ptx/entry.hpp"
#include "support/files.hpp"
#include "support/process.hpp"

#include <catch2/catch.hpp>
#include <tile_verify/launch_ptx.hpp>
#include <tile_verify/refusal.hpp>

#include <algorithm>
#include <cstdlib>

namespace tile_verify::compile {
namespace {

namespace fs = std::filesystem;

class ScopedVariable {
 public:
  ScopedVariable(const char* name, const std::string& value) : name_(name), before_(environment(name)) {
    setenv(name, value.c_str(), 1);
  }
  ~ScopedVariable() { setenv(name_, before_.c_str(), 1); }

 private:
  const char* name_;
  std::string before_;
};

// A project with a cache of its own, and an nvcc that counts its runs.
struct Project {
  Project() {
    fs::create_directory(folder.path() / "my headers");
    fs::permissions(folder.write("nvcc", "#!/bin/sh\necho >> runs\nexec '" + real_nvcc + "' \"$@\"\n"),
                    fs::perms::owner_all);
  }

  UserKernel kernel(std::string_view source) const {
    return {.path = folder.write("my kernel.cu", source), .include_folders = {folder.path() / "my headers"}};
  }
  auto runs() const { return std::ranges::count(testing::read_text(folder.path() / "runs"), '\n'); }

  testing::ScratchFolder folder;
  std::string real_nvcc = find_nvcc();
  ScopedVariable cache{"XDG_CACHE_HOME", folder.path() / "cache"};
  ScopedVariable nvcc{"CUDACXX", folder.path() / "nvcc"};
};

TEST_CASE("nvcc runs again only when a flag or a file that it read has changed") {
  const Project project;
  project.folder.write("my headers/name.h", "#define NAME first\n");
  UserKernel kernel = project.kernel("#include \"name.h\"\nextern \"C\" __global__ void NAME() {}\n");
  const Modules modules;
  const auto module = modules.of(kernel);
  CHECK(module->function("first"));
  CHECK(module->target() == "sm_80");
  CHECK(modules.of(kernel) == module);
  CHECK(Modules().of(kernel)->text() == module->text());
  CHECK(project.runs() == 1);

  project.folder.write("my headers/name.h", "#define NAME other\n");
  CHECK(modules.of(kernel)->function("other"));
  kernel.flags = {"-arch", "sm_90"};
  CHECK(modules.of(kernel)->target() == "sm_90");
  CHECK(project.runs() == 3);
}

TEST_CASE("the cache sees an options file change, at any depth, and a new header that hides an older one") {
  const Project project;
  project.folder.write("outer.txt", "-optf inner.txt\n");
  project.folder.write("inner.txt", "-DFLAG=first\n");
  project.folder.write("it's a,b #1/name.h", "#define NAME FLAG\n");
  UserKernel kernel = project.kernel("#include \"name.h\"\nextern \"C\" __global__ void NAME() {}\n");
  kernel.include_folders = {project.folder / "it's a,b #1"};
  kernel.flags = {"--options-file=outer.txt"};
  const Modules modules;
  CHECK(modules.of(kernel)->function("first"));
  CHECK(Modules().of(kernel)->function("first"));
  CHECK(project.runs() == 1);
  project.folder.write("inner.txt", "-DFLAG=second\n");
  CHECK(modules.of(kernel)->function("second"));
  project.folder.write("name.h", "#define NAME third\n");
  CHECK(Modules().of(kernel)->function("third"));
}

TEST_CASE("a name that is not there gets the nearest kernels") {
  std::string text = ".version 8.0\n.target sm_80\n.address_size 64\n.entry _Z6gatherIfLi64EEvv() { ret; }\n";
  for (int i = 0; i < 50; ++i) text += ".entry add_" + std::to_string(i) + "() { ret; }\n";
  const ptx::Module module(text + ".entry scatter() { ret; }\n", "k.ptx");
  CHECK_THROWS_WITH(ptx::find_entry(module, "scater"), Catch::Contains("nearest of its 52:\n  scatter\n"));
  CHECK_THROWS_WITH(ptx::find_entry(module, "gather"), Catch::Contains(":\n  gather<float, 64>"));
}

TEST_CASE("a damaged cache entry, or a cache that cannot be written, is a miss") {
  const Project project;
  const Compiled compiled{"text", {project.folder.write("input", "x")}};
  store_cached("key", {}, compiled);
  CHECK(find_cached("key", {})->ptx == "text");
  const fs::path entry = *fs::directory_iterator(project.folder.path() / "cache/tile-verify/nvcc");
  fs::resize_file(entry, fs::file_size(entry) - 1);
  CHECK_FALSE(find_cached("key", {}));
  const ScopedVariable inside_a_file("XDG_CACHE_HOME", project.folder.path() / "input");
  store_cached("key", {}, compiled);
  CHECK_FALSE(find_cached("key", {}));
}

TEST_CASE("nvcc's errors are shown as they are") {
  const Project project;
  CHECK_THROWS_WITH(Modules().of(project.kernel("\n#error not yet\n")),
                    Catch::Contains("my kernel.cu:2:2: error: #error not yet"));
  CHECK_THROWS_WITH(Modules().of({.path = project.folder.write("$HOME.cu", "")}), Catch::Contains("the character $"));
  CHECK_THROWS_AS(Modules().of({.path = project.folder.path() / "absent.cu"}), BadInput);
}

TEST_CASE("without nvcc there is no verdict") {
  const Project project;
  const ScopedVariable absent("CUDACXX", project.folder.path() / "absent");
  CHECK_THROWS_AS(Modules().of(project.kernel("")), BackendUnavailable);
}

TEST_CASE("a debug build runs, with its calls, its printf and its assert") {
  const Project project;
  UserKernel kernel = project.kernel(R"(#include <assert.h>
    #include <stdio.h>
    struct Pair { char small; int large; };
    __device__ Pair split(int x) { return {char(x), x >> 8}; }
    __global__ void k(int* out, int limit) {
      const Pair pair = split(0x301 + threadIdx.x);
      printf("%d\n", pair.large);
      out[threadIdx.x] = pair.small + pair.large;
      assert(threadIdx.x < limit);
    })");
  kernel.flags = {"-G"};
  const std::string text = Modules().of(kernel)->text();
  std::vector<int> out(3);
  CHECK(launch_ptx(text, "k", {.block = {3}}, {ptx_output(out), 3}).faults.empty());
  CHECK(out == std::vector{4, 5, 6});
  const Fault fault = launch_ptx(text, "k", {.block = {3}}, {ptx_output(out), 2}).faults.at(0);
  CHECK(fault.source == "my kernel.cu:9");
  CHECK_THAT(fault.detail, Catch::Contains("`threadIdx.x < limit` failed"));
}

}  // namespace
}  // namespace tile_verify::compile
