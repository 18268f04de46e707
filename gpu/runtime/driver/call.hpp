// What each function of the driver API does round its body.
#pragma once

#include <cuda.h>

#include "runtime/default_stream.hpp"
#include "runtime/launches.hpp"
#include "runtime/transfers.hpp"

namespace tile_verify::runtime {

enum class Needs : std::uint8_t { Nothing, Init, Context };

CUresult call(Needs needs, CallBody body, const char* name = __builtin_FUNCTION());
inline CUresult call(CallBody body, const char* name = __builtin_FUNCTION()) {
  return call(Needs::Context, body, name);
}

}  // namespace tile_verify::runtime
