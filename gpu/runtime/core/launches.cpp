#include "runtime/launches.hpp"

#include <cuda.h>
#include <fmt/format.h>
#include <tile_verify/refusal.hpp>

#include <algorithm>
#include <cstdio>
#include <cstring>

#include "runtime/fat_binary.hpp"

namespace tile_verify::runtime {
namespace {

constexpr int kMostThreads = 1024;
constexpr std::uint64_t kPortableCluster = 8;
constexpr int kAssumedRegisters = 32;  // PTX does not say. So few lower no occupancy.

std::uint32_t most_dynamic_shared_bytes(const Function& function) {
  return function.most_dynamic_shared_bytes.value_or(
      kDefaultSharedBytes - std::min(kDefaultSharedBytes, function.kernel->static_shared_bytes()));
}

int most_threads(const ptx::Function& entry) {
  const std::optional<ptx::Dim3> block = entry.required_block ? entry.required_block : entry.largest_block;
  return block ? static_cast<int>(std::min<std::uint64_t>(ptx::volume_of(*block), kMostThreads)) : kMostThreads;
}

[[noreturn]] void refuse_launch(Device& device, simulator::CallId call, std::string cause, cudaError_t status) {
  device.recorder.record(simulator::Finding{{.kind = FaultKind::RefusedLaunch, .detail = std::move(cause)}, call});
  throw Failure{status};
}

Bytes parameters_of(const ptx::Function& entry, const LaunchRequest& request) {
  const std::vector<std::uint64_t> offsets = ptx::parameter_offsets(entry);
  Bytes bytes(offsets.back());
  if (request.packed) {
    if (request.packed->size() < bytes.size()) {
      throw BadInput(
          fmt::format("its parameters take {} bytes, and {} are given", bytes.size(), request.packed->size()));
    }
    std::ranges::copy(request.packed->first(bytes.size()), bytes.begin());
    return bytes;
  }
  for (std::size_t i = 0; i < entry.parameters.size(); ++i) {
    if (!request.arguments || !request.arguments[i]) throw BadInput(fmt::format("argument {} is missing", i));
    std::memcpy(&bytes[offsets[i]], request.arguments[i], entry.parameters[i].size);
  }
  return bytes;
}

void apply(Device& device, const cudaLaunchAttribute& attribute, simulator::Launch& launch) {
  const cudaLaunchAttributeValue& value = attribute.val;
  constexpr int kPreferredCarveout = 14;  // Newer than CUDA 12.0's headers.
  switch (static_cast<int>(attribute.id)) {
    case cudaLaunchAttributeCooperative: launch.cooperative = value.cooperative != 0; break;
    case cudaLaunchAttributeClusterDimension:
      launch.cluster = {value.clusterDim.x, value.clusterDim.y, value.clusterDim.z};
      break;
    case cudaLaunchAttributeProgrammaticStreamSerialization:
      if (value.programmaticStreamSerializationAllowed == 0) break;
      device.recorder.record(
          Note{"a programmatic dependent launch waited for all of the kernel before it, so races "
               "between the two are not seen"});
      break;
    case cudaLaunchAttributeIgnore:  // These decide only speed.
    case cudaLaunchAttributeAccessPolicyWindow:
    case cudaLaunchAttributeClusterSchedulingPolicyPreference:
    case cudaLaunchAttributePriority:
    case cudaLaunchAttributeMemSyncDomainMap:
    case cudaLaunchAttributeMemSyncDomain:
    case kPreferredCarveout: break;
    default: throw CannotRun(fmt::format("the launch attribute {} is not implemented", static_cast<int>(attribute.id)));
  }
}

// What a driver checks when it is called, even during a capture.
simulator::Launch checked_launch(Device& device, const Function& function, const LaunchRequest& request,
                                 simulator::CallId call) try {
  const simulator::Kernel& kernel = *function.kernel;
  if (request.shared_bytes > most_dynamic_shared_bytes(function)) {
    refuse_launch(device, call,
                  fmt::format("it asks for {} bytes of dynamic shared memory, and may have {}; "
                              "cudaFuncAttributeMaxDynamicSharedMemorySize raises that to at most {} on this GPU",
                              request.shared_bytes, most_dynamic_shared_bytes(function),
                              device.gpu.most_shared_bytes() - kernel.static_shared_bytes()),
                  cudaErrorInvalidValue);
  }
  simulator::Launch launch{.shape = {request.grid, request.block, static_cast<std::uint32_t>(request.shared_bytes)},
                           .parameters = parameters_of(kernel.entry(), request),
                           .cooperative = request.cooperative,
                           .step_limit = device.step_limit,
                           .host_threads = device.host_threads,
                           .traces_addresses = true,
                           .interrupt = &device.interrupt};
  for (const cudaLaunchAttribute& attribute : request.attributes) apply(device, attribute, launch);
  ptx::check_shape(kernel.entry(), launch.shape);
  if (ptx::volume_of(kernel.entry().required_cluster.value_or(launch.cluster)) > kPortableCluster &&
      !function.allows_large_clusters)
    throw BadInput(fmt::format("a cluster of over {} blocks needs cudaFuncAttributeNonPortableClusterSizeAllowed",
                               kPortableCluster));
  return launch;
} catch (const BadInput& error) {
  refuse_launch(device, call, error.what(), cudaErrorInvalidConfiguration);
}

void execute(Device& device, const simulator::Kernel& kernel, const simulator::Launch& launch,
             simulator::Call call) try {
  device.interrupt = false;
  const simulator::Execution execution = device.simulator.launch(kernel, launch, call);
  std::fwrite(execution.printed.data(), 1, execution.printed.size(), stdout);
  for (const std::string& note : execution.notes) device.recorder.record(Note{note});
} catch (const BadInput& error) {
  refuse_launch(device, call.id, error.what(),
                launch.cooperative ? cudaErrorCooperativeLaunchTooLarge : cudaErrorInvalidConfiguration);
} catch (const ptx::Unsupported& error) {
  throw CannotRun(ptx::plain_name(kernel.entry().name) + ": " + error.what());
}

void submit_launch(Device& device, const std::string& name, cudaStream_t stream, simulator::CallId id, Work work) {
  device.streams.submit(device.streams[stream], id, [&device, name, work = std::move(work)](simulator::Call call) {
    const auto end = [&] {
      device.collect_findings();
      device.recorder.record(LaunchEnded{});
    };
    device.streams.deliver_now();
    device.recorder.record(LaunchBegan{name});
    try {
      work(call);
    } catch (...) {
      end();
      throw;
    }
    end();
  });
}

}  // namespace

void launch(Device& device, const LaunchRequest& request) {
  const std::shared_ptr<Function> function = device.modules.function(request.function);
  device.modules.kernel_of(*function);
  const std::string name = ptx::plain_name(function->mangled_name);
  const simulator::CallId id = device.recorder.identify(name);
  submit_launch(device, name, request.stream, id,
                [&device, function, checked = checked_launch(device, *function, request, id)](simulator::Call call) {
                  execute(device, *function->kernel, checked, call);
                });
}

void launch_work(Device& device, const std::string& name, cudaStream_t stream, Work work) {
  submit_launch(device, name, stream, device.recorder.identify(name), std::move(work));
}

int function_attribute(Device& device, const void* function, int which) {
  Function& known = *device.modules.function(function);
  const simulator::Kernel& kernel = device.modules.kernel_of(known);
  switch (which) {
    case CU_FUNC_ATTRIBUTE_MAX_THREADS_PER_BLOCK: return most_threads(kernel.entry());
    case CU_FUNC_ATTRIBUTE_SHARED_SIZE_BYTES: return static_cast<int>(kernel.static_shared_bytes());
    case CU_FUNC_ATTRIBUTE_LOCAL_SIZE_BYTES: return static_cast<int>(kernel.local_bytes());
    case CU_FUNC_ATTRIBUTE_NUM_REGS: return kAssumedRegisters;
    case CU_FUNC_ATTRIBUTE_PTX_VERSION: return Target::named(kernel.module().source->target()).architecture;
    case CU_FUNC_ATTRIBUTE_BINARY_VERSION: return device.gpu.architecture;
    case CU_FUNC_ATTRIBUTE_MAX_DYNAMIC_SHARED_SIZE_BYTES: return static_cast<int>(most_dynamic_shared_bytes(known));
    case CU_FUNC_ATTRIBUTE_PREFERRED_SHARED_MEMORY_CARVEOUT: return known.shared_carveout;
    case CU_FUNC_ATTRIBUTE_NON_PORTABLE_CLUSTER_SIZE_ALLOWED: return known.allows_large_clusters ? 1 : 0;
    case CU_FUNC_ATTRIBUTE_CACHE_MODE_CA: return 0;
    default: throw CannotRun(fmt::format("the function attribute {} is not implemented", which));
  }
}

void set_function_attribute(Device& device, const void* function, int which, int value) {
  Function& known = *device.modules.function(function);
  switch (which) {
    case CU_FUNC_ATTRIBUTE_MAX_DYNAMIC_SHARED_SIZE_BYTES:
      require(value >= 0 &&
              value + device.modules.kernel_of(known).static_shared_bytes() <= device.gpu.most_shared_bytes());
      known.most_dynamic_shared_bytes = value;
      break;
    case CU_FUNC_ATTRIBUTE_PREFERRED_SHARED_MEMORY_CARVEOUT:
      require(value >= -1 && value <= 100);
      known.shared_carveout = value;
      break;
    case CU_FUNC_ATTRIBUTE_NON_PORTABLE_CLUSTER_SIZE_ALLOWED: known.allows_large_clusters = value != 0; break;
    case CU_FUNC_ATTRIBUTE_CLUSTER_SCHEDULING_POLICY_PREFERENCE: break;  // It decides only speed.
    default: throw CannotRun(fmt::format("setting the function attribute {} is not implemented", which));
  }
}

int resident_blocks(Device& device, const void* function, int threads, std::size_t dynamic_shared_bytes) {
  require(threads > 0);
  Function& known = *device.modules.function(function);
  const simulator::Kernel& kernel = device.modules.kernel_of(known);
  if (threads > most_threads(kernel.entry()) || dynamic_shared_bytes > most_dynamic_shared_bytes(known)) return 0;
  return static_cast<int>(device.gpu.resident_blocks(threads, kernel.static_shared_bytes() + dynamic_shared_bytes));
}

int resident_clusters(Device& device, const void* function, const cudaLaunchConfig_t& launch) {
  const auto volume = [](const auto& size) { return static_cast<int>(size.x * size.y * size.z); };
  const auto required = device.modules.kernel_of(*device.modules.function(function)).entry().required_cluster;
  int blocks_in_one = required ? static_cast<int>(ptx::volume_of(*required)) : 0;
  for (const cudaLaunchAttribute& each : std::span(launch.attrs, launch.numAttrs)) {
    if (each.id == cudaLaunchAttributeClusterDimension) blocks_in_one = volume(each.val.clusterDim);
  }
  require(blocks_in_one > 0);
  const int blocks_on_each = resident_blocks(device, function, volume(launch.blockDim), launch.dynamicSmemBytes);
  return blocks_on_each * static_cast<int>(device.gpu.multiprocessors) / blocks_in_one;
}

}  // namespace tile_verify::runtime
