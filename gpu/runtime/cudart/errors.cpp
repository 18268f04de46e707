// Each thread's last error, and errors' names.
#include <utility>

#include "call.hpp"

namespace tile_verify::runtime {
namespace {

thread_local cudaError_t last_error = cudaSuccess;

cudaError_t remembered(cudaError_t status) {
  if (status != cudaSuccess) last_error = status;
  return status;
}

const char* or_unknown(const char* text) { return text != nullptr ? text : "unrecognized error code"; }

}  // namespace

cudaError_t call(CallBody body, const char* name) {
  if (thread_contexts().empty()) thread_contexts().push_back(primary_context());
  return remembered(call_device(body, name));
}

int refuse_call(const char* name) { return remembered(not_implemented(name)); }

}  // namespace tile_verify::runtime

using namespace tile_verify::runtime;

cudaError_t cudaGetLastError() { return std::exchange(last_error, cudaSuccess); }
cudaError_t cudaPeekAtLastError() { return last_error; }
const char* cudaGetErrorName(cudaError_t error) { return or_unknown(name_of(error)); }
const char* cudaGetErrorString(cudaError_t error) { return or_unknown(meaning_of(error)); }
