// What PyTorch's operators and Triton's launcher need of the simulated GPU.
#include <fmt/format.h>
#include <nanobind/ndarray.h>
#include <nanobind/stl/array.h>
#include <nanobind/stl/optional.h>
#include <nanobind/stl/string.h>
#include <nanobind/stl/vector.h>
#include <tile_verify/refusal.hpp>

#include "on_device.hpp"
#include "runtime/launches.hpp"
#include "runtime/transfers.hpp"

namespace tile_verify::python {
namespace {

using runtime::Address;
using runtime::Device;
using runtime::pointer_to;
using Addresses = nb::ndarray<const std::int64_t, nb::ndim<1>, nb::c_contig, nb::device::cpu>;

cudaStream_t stream_of(Address handle) { return pointer_to<CUstream_st>(handle); }

int device_attribute(int which) {
  int value = 0;
  on_device([&](Device& device) { value = runtime::attribute(device.gpu, which); }, "cuDeviceGetAttribute");
  return value;
}

std::optional<std::string> allocation_name(Address address) {
  std::optional<std::string> name;
  const auto find = [&](Device& device) {
    if (const simulator::Allocation* found = device.simulator.allocation_at(address)) name = found->name;
  };
  on_device(find, "cuPointerGetAttribute");
  return name;
}

std::optional<nb::memoryview> host_bytes(Address start, std::uint64_t size) {
  std::uint8_t* bytes = nullptr;
  const auto find = [&](Device& device) {
    const simulator::Allocation* found = device.simulator.allocation_at(start);
    if (found == nullptr || found->backing == nullptr || size > found->size - (start - found->address)) {
      throw runtime::CannotRun("PyTorch's operators can only use a tensor that lies in one live allocation");
    }
    bytes = found->backing + (start - found->address);
  };
  if (!on_device(find, "PyTorch")) return std::nullopt;
  return nb::steal<nb::memoryview>(
      PyMemoryView_FromMemory(reinterpret_cast<char*>(bytes), static_cast<Py_ssize_t>(size), PyBUF_WRITE));
}

void visit(const std::string& name, const Addresses& starts, std::uint64_t size, bool writes, Address stream) {
  std::vector<simulator::Range> ranges;
  for (const std::int64_t start : std::span(starts.data(), starts.size()))
    ranges.push_back({static_cast<Address>(start), size});
  const auto submit = [&](Device& device) {
    runtime::Stream& on = device.streams[stream_of(stream)];
    if (on.is_capturing()) throw runtime::CannotRun("PyTorch's operators cannot be captured in a graph");
    device.streams.submit(on, device.recorder.identify(name), [&](simulator::Call call) {
      device.simulator.visit(ranges, writes ? simulator::Visit::Write : simulator::Visit::Read, name, call);
    });
  };
  on_device(submit, "PyTorch");
}

void copy_within(Address to, Address from, std::uint64_t size, Address stream) {
  const runtime::Copy copy{{to}, {from}, {size}, cudaMemcpyDeviceToDevice};
  on_device([&](Device& device) { runtime::copy(device, copy, stream_of(stream), runtime::Timing::Async); },
            "cudaMemcpyAsync");
}

// With leave to use that much dynamic shared memory. 0 if it cannot be run.
Address load_kernel(const std::string& ptx, const std::string& entry, int shared_bytes) {
  void* function = nullptr;
  const auto load = [&](Device& device) {
    void* found = device.modules.function_named(device.modules.load(ptx.c_str()), entry);
    runtime::set_function_attribute(device, found, cudaFuncAttributeMaxDynamicSharedMemorySize, shared_bytes);
    function = found;
  };
  on_device(load, "cuModuleLoadData");
  return runtime::address_of(function);
}

struct KernelLaunch {
  Address function = 0;
  std::array<std::uint32_t, 3> grid{};
  std::uint32_t threads = 0;
  std::uint32_t cluster = 1;
  std::size_t shared_bytes = 0;
  bool cooperative = false;
  bool dependent = false;
  Address stream = 0;
};

// An integer may be given more bytes than its parameter has.
void require_fit(const ptx::Function& entry, const std::vector<std::string>& arguments) {
  const auto fits = [](const auto& parameter, const std::string& bytes) { return parameter.size <= bytes.size(); };
  if (!std::ranges::equal(entry.parameters, arguments, fits)) {
    throw runtime::CannotRun(fmt::format("{}: its {} arguments do not fit the {} parameters of its PTX", entry.name,
                                         arguments.size(), entry.parameters.size()));
  }
}

bool launch_kernel(const KernelLaunch& given, const std::vector<nb::bytes>& packed) {
  std::vector<std::string> arguments;
  std::vector<void*> pointers;
  for (const nb::bytes& bytes : packed) arguments.emplace_back(bytes.c_str(), bytes.size());
  for (std::string& bytes : arguments) pointers.push_back(bytes.data());
  const std::array<cudaLaunchAttribute, 2> attributes{
      {{.id = cudaLaunchAttributeClusterDimension, .val = {.clusterDim = {given.cluster, 1, 1}}},
       {.id = cudaLaunchAttributeProgrammaticStreamSerialization,
        .val = {.programmaticStreamSerializationAllowed = given.dependent ? 1 : 0}}}};
  const runtime::LaunchRequest request{.function = pointer_to(given.function),
                                       .grid = {given.grid[0], given.grid[1], given.grid[2]},
                                       .block = {given.threads, 1, 1},
                                       .shared_bytes = given.shared_bytes,
                                       .stream = stream_of(given.stream),
                                       .arguments = pointers.data(),
                                       .cooperative = given.cooperative,
                                       .attributes = attributes};
  const auto run = [&](Device& device) {
    require_fit(device.modules.kernel_of(*device.modules.function(request.function)).entry(), arguments);
    runtime::launch(device, request);
  };
  return on_device(run, "cuLaunchKernel");
}

}  // namespace

void bind_device(nb::module_& module) {
  module.def("gpu_named",
             [](const std::string& name) { return fmt::format("sm_{}", runtime::gpu_named(name).architecture); });
  module.def("device_attribute", device_attribute);
  module.def("allocation_name", allocation_name);
  module.def("host_bytes", host_bytes);
  module.def("visit", visit);
  module.def("copy_within", copy_within);
  module.def("load_kernel", load_kernel);
  nb::class_<KernelLaunch>(module, "KernelLaunch")
      .def(nb::init<Address, std::array<std::uint32_t, 3>, std::uint32_t, std::uint32_t, std::size_t, bool, bool,
                    Address>(),
           nb::kw_only(), nb::arg("function"), nb::arg("grid"), nb::arg("threads"), nb::arg("cluster"),
           nb::arg("shared_bytes"), nb::arg("cooperative"), nb::arg("dependent"), nb::arg("stream"))
      .def("run", launch_kernel);
}

}  // namespace tile_verify::python
