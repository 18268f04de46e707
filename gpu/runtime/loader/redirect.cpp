// For LD_AUDIT (rtld-audit(7)): wherever a process asks for one of NVIDIA's libraries, it gets the one beside this.
// Unlike a search path, this beats an RPATH and a full path. Unlike a preload, it adds nothing to other programs.
#include <dlfcn.h>
#include <link.h>
#include <linux/limits.h>

#include <cstdio>
#include <cstring>

namespace {

struct Replacement {
  const char* asked;  // A file's name, or its start before a dot.
  const char* given;
};

constexpr Replacement kReplacements[] = {{"libcudart.so.12", "libcudart.so.12"},
                                         {"libcudart.so.13", "libcudart.so.13"},
                                         {"libcublas.so.12", "libcublas.so.12"},
                                         {"libcublas.so.13", "libcublas.so.13"},
                                         {"libcuda.so", "libcuda.so.1"}};

const char* file_name(const char* path) {
  const char* slash = std::strrchr(path, '/');
  return slash == nullptr ? path : slash + 1;
}

const char* replacement_of(const char* file) {
  for (const auto& [asked, given] : kReplacements) {
    const std::size_t length = std::strlen(asked);
    if (std::strncmp(file, asked, length) == 0 && (file[length] == '\0' || file[length] == '.')) return given;
  }
  return nullptr;
}

}  // namespace

extern "C" unsigned la_version(unsigned version) { return version; }

// The loader holds its lock, and copies the result.
extern "C" char* la_objsearch(const char* name, uintptr_t* /*asker*/, unsigned stage) {
  static char path[PATH_MAX];
  const char* given = stage == LA_SER_ORIG ? replacement_of(file_name(name)) : nullptr;
  Dl_info self{};
  if (given == nullptr || dladdr(path, &self) == 0) return const_cast<char*>(name);
  const auto folder_length = static_cast<int>(file_name(self.dli_fname) - self.dli_fname);
  std::snprintf(path, sizeof path, "%.*s%s", folder_length, self.dli_fname, given);
  return path;
}
