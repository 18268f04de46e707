// How a CUDA call fails. The core speaks the runtime API's codes, which the driver API nearly shares.
#pragma once

#include <driver_types.h>

#include <cstdint>
#include <map>
#include <memory>
#include <stdexcept>
#include <string>

namespace tile_verify::runtime {

// What a real GPU would refuse too. It is thrown inside a call, and returned from it.
struct Failure {
  cudaError_t status;
};

inline void require(bool holds, cudaError_t otherwise = cudaErrorInvalidValue) {
  if (!holds) throw Failure{otherwise};
}

// What an argument points at.
template <class T>
T& at(T* pointer) {
  require(pointer != nullptr);
  return *pointer;
}

// What a real GPU might do and this one cannot. The call fails, and there is no verdict.
struct CannotRun : std::runtime_error {
  explicit CannotRun(const std::string& reason, cudaError_t returned = cudaErrorNotSupported)
      : std::runtime_error(reason), status(returned) {}
  cudaError_t status;
};

const char* name_of(cudaError_t status);     // Null if it is none.
const char* meaning_of(cudaError_t status);  // Likewise.

// No two are ever the same, and none is an address of the host's.
void* new_handle();

template <class Handle, class Object>
class Handles {
 public:
  Handle add(std::shared_ptr<Object> object) {
    return objects_.emplace(static_cast<Handle>(new_handle()), std::move(object)).first->first;
  }
  const std::shared_ptr<Object>& at(Handle handle) const {
    const auto found = objects_.find(handle);
    require(found != objects_.end(), cudaErrorInvalidResourceHandle);
    return found->second;
  }
  Object& operator[](Handle handle) const { return *at(handle); }
  void remove(Handle handle) { require(objects_.erase(handle) == 1, cudaErrorInvalidResourceHandle); }
  const std::map<Handle, std::shared_ptr<Object>>& all() const { return objects_; }

 private:
  std::map<Handle, std::shared_ptr<Object>> objects_;
};

}  // namespace tile_verify::runtime
