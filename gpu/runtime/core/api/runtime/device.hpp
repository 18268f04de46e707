// A process's one simulated GPU, which libcudart, libcuda and libcublas share.
#pragma once

#include <mutex>

#include "runtime/card.hpp"
#include "runtime/graphs.hpp"
#include "runtime/mappings.hpp"
#include "runtime/modules.hpp"
#include "runtime/settings.hpp"

namespace tile_verify::runtime {

struct Device {
  explicit Device(const Settings& settings);

  simulator::CallId identify_call();  // The CUDA call that this thread is in.
  void collect_findings();
  void run_unlocked(const std::function<void()>& program_code);
  void reset();

  const simulator::Gpu gpu;
  const std::optional<std::uint64_t> step_limit;
  const int host_threads;
  std::mutex mutex;
  simulator::Simulator simulator{gpu};
  Recorder recorder;
  Streams streams{simulator};
  Graphs graphs{simulator, streams};
  Memory memory{simulator, memory_bytes(gpu)};
  Mappings mappings{memory};
  Modules modules{simulator, recorder, gpu.architecture};
  unsigned flags = cudaDeviceMapHost;
  std::map<int, std::size_t> limits;    // Those that were set, by cudaLimit.
  std::atomic<bool> interrupt = false;  // It ends the launch under way, which is then a gap.
  std::function<void()> after_trouble;  // Follows a call, unlocked, while the recorder holds a fault or a gap.
};

// Borrows a lambda. Unlike std::function, it costs each of some hundred calls next to nothing to compile.
class CallBody {
 public:
  template <class Lambda>
  CallBody(const Lambda& lambda)
      : lambda_(&lambda),
        run_([](const void* erased, Device& device) { (*static_cast<const Lambda*>(erased))(device); }) {}
  void operator()(Device& device) const { run_(lambda_, device); }

 private:
  const void* lambda_;
  void (*run_)(const void*, Device&);
};

// Runs one CUDA call, while no other thread does. Whatever it throws becomes its status, and an event.
cudaError_t call_device(CallBody body, const char* name) noexcept;

// A gap that names the function.
cudaError_t not_implemented(const char* name) noexcept;

// The driver API's stack of contexts for this thread. All of them share the device.
std::vector<void*>& thread_contexts();
void* primary_context();

std::size_t limit_of(const Device& device, int which);
void set_limit(Device& device, int which, std::size_t value);

inline void require_device(int ordinal) { require(ordinal == 0, cudaErrorInvalidDevice); }

}  // namespace tile_verify::runtime
