#include "runtime/device.hpp"

#include <fmt/format.h>
#include <sched.h>
#include <tile_verify/refusal.hpp>

#include <cstdio>

namespace tile_verify::runtime {
namespace {

thread_local const char* calling = "";

simulator::Gpu gpu_of(const Settings& settings) {
  simulator::Gpu gpu = settings.gpu;
  gpu.multiprocessors = settings.multiprocessors;
  return gpu;
}

// It is never destroyed, since programs call CUDA from their own destructors. Null if the environment is wrong.
Device* the_device() {
  static Device* const device = []() -> Device* {
    try {
      return new Device(Settings::from_environment());
    } catch (const std::exception& error) {
      std::fprintf(stderr, "tile-verify: %s\n", error.what());
      return nullptr;
    }
  }();
  return device;
}

int usable_cores() {
  cpu_set_t cores;
  return sched_getaffinity(0, sizeof cores, &cores) == 0 ? CPU_COUNT(&cores) : 1;
}

// "cuMemcpyHtoD_v2_ptds" is cuMemcpyHtoD in the program's source.
std::string source_name(std::string_view symbol) {
  return std::string(symbol.substr(0, symbol.find('_', symbol.find_first_not_of('_'))));
}

cudaError_t run_call(Device& device, CallBody body) {
  const auto gap = [&](const char* reason, cudaError_t status) {
    device.collect_findings();
    device.recorder.record_gap(reason, device.identify_call());
    return status;
  };
  try {
    body(device);
    return cudaSuccess;
  } catch (const Failure& failure) {
    device.recorder.record(Note{fmt::format("{} returned {}", source_name(calling), name_of(failure.status))});
    return failure.status;
  } catch (const CannotRun& error) {
    return gap(error.what(), error.status);
  } catch (const BadInput& error) {
    return gap(error.what(), cudaErrorInvalidPtx);
  } catch (const simulator::Interrupted&) {
    return gap("a launch was interrupted", cudaErrorLaunchFailure);
  } catch (const std::bad_alloc&) {
    return gap("this machine has not enough memory to simulate it", cudaErrorMemoryAllocation);
  } catch (const std::exception& error) {
    return gap(error.what(), cudaErrorNotSupported);
  }
}

}  // namespace

Device::Device(const Settings& settings)
    : gpu(gpu_of(settings)),
      step_limit(settings.step_limit),
      host_threads(settings.threads.value_or(usable_cores())),
      recorder(settings.journal) {}

simulator::CallId Device::identify_call() { return recorder.identify(source_name(calling)); }

void Device::collect_findings() {
  for (const simulator::Finding& finding : simulator.take_findings()) recorder.record(finding);
}

// A callback may wait for another thread, which may be waiting to call CUDA.
void Device::run_unlocked(const std::function<void()>& program_code) {
  const auto lock_again = [outer = calling](std::mutex* unlocked) {
    unlocked->lock();
    calling = outer;
  };
  mutex.unlock();
  const std::unique_ptr<std::mutex, decltype(lock_again)> at_the_end(&mutex, lock_again);
  program_code();
}

void Device::reset() {
  streams.wait_for_all();
  memory.free_all({.id = identify_call()});
  modules.reset_variables();
  limits.clear();
}

// NOLINTNEXTLINE(bugprone-exception-escape): a fault that cannot be recorded must end the program, not pass unseen.
cudaError_t call_device(CallBody body, const char* name) noexcept {
  Device* device = the_device();
  if (device == nullptr) return cudaErrorInitializationError;
  std::unique_lock lock(device->mutex);
  calling = name;
  const cudaError_t status = run_call(*device, body);
  device->collect_findings();
  if (device->after_trouble && device->recorder.has_trouble()) {
    lock.unlock();
    device->after_trouble();
  }
  return status;
}

cudaError_t not_implemented(const char* name) noexcept {
  return call_device([&](Device& /*device*/) { throw CannotRun(source_name(name) + " is not implemented"); }, name);
}

// Never destroyed, since the main thread's own variables end before the program's static ones.
std::vector<void*>& thread_contexts() {
  thread_local auto* const stack = new std::vector<void*>;
  return *stack;
}

void* primary_context() {
  static void* const handle = new_handle();
  return handle;
}

// Nothing here depends on a limit. It is kept, since programs read back what they set.
std::size_t limit_of(const Device& device, int which) {
  if (const auto set = device.limits.find(which); set != device.limits.end()) return set->second;
  switch (which) {
    case cudaLimitStackSize: return 1024;
    case cudaLimitPrintfFifoSize: return 1 << 20;
    case cudaLimitMallocHeapSize: return 8 << 20;
    case cudaLimitMaxL2FetchGranularity: return 64;
    case cudaLimitPersistingL2CacheSize: return 0;
    default: throw CannotRun(fmt::format("the device limit {} is not implemented", which));
  }
}

void set_limit(Device& device, int which, std::size_t value) {
  limit_of(device, which);
  device.limits[which] = value;
}

}  // namespace tile_verify::runtime
