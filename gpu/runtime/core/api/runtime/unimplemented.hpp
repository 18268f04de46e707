// For the generated lists of functions. A caller passes its arguments and removes them itself, so none need be named.
#pragma once

namespace tile_verify::runtime {

// Each library has its own, which records a gap and returns that library's "not supported".
[[gnu::visibility("hidden")]] int refuse_call(const char* name);

}  // namespace tile_verify::runtime

#define UNIMPLEMENTED(name) \
  extern "C" [[gnu::weak]] int name() { return tile_verify::runtime::refuse_call(#name); }
