// For a check() that calls a project's real launcher, <<<>>> and all, with a case's buffers in device memory.
// With TileVerify::runtime, or under `tile-verify run`, that is the simulated GPU, whose faults fail the case and
// shrink with it. With TileVerify::on_device and NVIDIA's runtime, it is a real one.
#pragma once

#include <tile_verify/check.hpp>

namespace tile_verify {

// Device pointers, by a buffer's name. They last until the launcher returns. An unknown name throws BadInput.
class DeviceBuffers {
 public:
  template <class T = void>
  const T* input(std::string_view name) const {
    return static_cast<const T*>(find(name));
  }

  // Also for scratch.
  template <class T = void>
  T* output(std::string_view name = "output") const {
    return static_cast<T*>(find(name));
  }

 protected:
  ~DeviceBuffers() = default;

 private:
  virtual void* find(std::string_view name) const = 0;
};

using DeviceLauncher = std::function<void(const Case& c, const DeviceBuffers& buffers)>;

// It waits for the device after each launcher, and runs one case at a time.
// It throws BackendUnavailable where a case cannot be run, which is no pass.
Launcher on_device(DeviceLauncher launch);

}  // namespace tile_verify
