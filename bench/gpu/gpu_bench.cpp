// Times each tuned kernel beside a device-to-device copy that moves as many bytes, and holds its output to the oracle.
// Usage: gpu_bench LOG2_CELLS REPEATS. It prints a line of JSON for each kernel, which timing_table.py reads.
#include <fmt/format.h>
#include <tile_verify/oracle.hpp>

#include <algorithm>
#include <bit>
#include <deque>
#include <string>

#include "cuda/worker/driver.hpp"
#include "kernels/built_in_launch.hpp"
#include "kernels/tuned_cases.hpp"

namespace tile_verify {
namespace {

using cuda::Driver;

constexpr Index kHeads = 8;
constexpr Index kHeadCells = 128;
constexpr Index kLongestSequence = 4096;
constexpr Index kRowCells = 8192;

struct Work {
  TunedKernel kernel;
  std::string_view entry;
  Index group = 0;  // Weights under one scale; 0 for a cache.
};

constexpr std::array kWorks{Work{TunedKernel::PagedFp8, "tile_verify_paged_fp8"},
                            Work{TunedKernel::PagedFp8Unpinned, "tile_verify_paged_fp8_unpinned"},
                            Work{TunedKernel::Int4, "tile_verify_int4", 128},
                            Work{TunedKernel::Nvfp4, "tile_verify_nvfp4", 16}};

// Every sequence has its full length, so that each byte that is counted is also read.
Case case_of(const Work& work, Index cells) {
  if (work.group != 0) return tuned_case(work.kernel, {cells / kRowCells, kRowCells / work.group}, 1);
  const Index positions = std::min(kLongestSequence, cells / (kHeads * kHeadCells));
  const Index sequences = cells / (positions * kHeads * kHeadCells);
  Case c = tuned_case(work.kernel, {sequences, positions, kHeads}, 1);
  const auto length = std::bit_cast<std::array<std::uint8_t, 4>>(static_cast<std::int32_t>(positions));
  Buffer& lengths = c.buffer(std::get<Tensor>(*c.operand.window.front().until).buffer);
  lengths.source = FilledBytes{{length.begin(), length.end()}, lengths.size()};
  return c;
}

class DeviceBytes {
 public:
  DeviceBytes(const Driver& driver, std::size_t size) : driver_(driver) { driver.allocate(&address_, size); }
  DeviceBytes(const Driver& driver, const Bytes& bytes) : DeviceBytes(driver, bytes.size()) {
    driver.upload(address_, bytes.data(), bytes.size(), nullptr);
    driver.synchronize();
  }
  DeviceBytes(const DeviceBytes&) = delete;
  DeviceBytes& operator=(const DeviceBytes&) = delete;
  ~DeviceBytes() { driver_.free.attempt(address_); }

  CUdeviceptr address() const { return address_; }

 private:
  const Driver& driver_;
  CUdeviceptr address_ = 0;
};

// All runs are queued before the first is awaited, so no time on the host counts. One more run goes first, untimed.
float median_milliseconds(const Driver& driver, std::size_t repeats, const auto& enqueue) {
  std::vector<CUevent> events(repeats + 1);
  for (CUevent& event : events) driver.find<decltype(cuEventCreate)>("cuEventCreate")(&event, CU_EVENT_DEFAULT);
  const auto record = driver.find<decltype(cuEventRecord)>("cuEventRecord");
  for (CUevent event : events) {
    enqueue();
    record(event, nullptr);
  }
  driver.synchronize();
  const auto elapsed = driver.find<CUresult(float*, CUevent, CUevent)>("cuEventElapsedTime");
  std::vector<float> times(repeats);
  for (std::size_t i = 0; i < repeats; ++i) elapsed(&times[i], events[i], events[i + 1]);
  std::ranges::sort(times);
  return times[repeats / 2];
}

// Half of the traffic is read, and half written.
float copy_milliseconds(const Driver& driver, std::size_t repeats, std::size_t traffic) {
  const DeviceBytes from(driver, Buffer{.source = RandomBytes{1, static_cast<Index>(traffic / 2)}}.read_all());
  const DeviceBytes to(driver, traffic / 2);
  const auto copy = driver.find<decltype(cuMemcpyDtoDAsync_v2)>("cuMemcpyDtoDAsync_v2");
  return median_milliseconds(driver, repeats, [&] { copy(to.address(), from.address(), traffic / 2, nullptr); });
}

// It leaves the kernel's output in `output`.
float kernel_milliseconds(const Driver& driver, std::size_t repeats, const Case& c, const BuiltInLaunch& launch,
                          Bytes& output) {
  const workload::CaseWorkload made = launch.workload_of(c, driver.facts().architecture);
  std::deque<DeviceBytes> memory;
  std::vector<std::uint64_t> addresses;
  for (const workload::Memory& buffer : made.workload.buffers) {
    const bool is_empty = buffer.contents.size() == 0;
    addresses.push_back(is_empty ? 0 : memory.emplace_back(driver, buffer.contents.read_all()).address());
  }
  Bytes parameters = workload::bytes_of(made.workload.launches[0].arguments[0], addresses);
  void* argument = parameters.data();
  CUfunction kernel =
      driver.kernel_of(driver.load_module(std::get<workload::BuiltInText>(made.workload.launches[0].code).ptx.begin()),
                       std::string(launch.entry()));
  const LaunchShape& shape = launch.shape();
  const float milliseconds = median_milliseconds(driver, repeats, [&] {
    driver.launch(kernel, shape.grid[0], shape.grid[1], shape.grid[2], shape.plane_width, shape.planes, 1,
                  launch.shared_bytes(), nullptr, &argument, nullptr);
  });
  driver.download(output.data(), addresses[static_cast<std::size_t>(made.outputs[0])], output.size(), nullptr);
  driver.synchronize();
  return milliseconds;
}

void measure(const Driver& driver, const Work& work, Index cells, std::size_t repeats) {
  const Case c = case_of(work, cells);
  const auto launch = std::get<BuiltInLaunch>(BuiltInLaunch::of(c, false));
  if (launch.entry() != work.entry) throw std::runtime_error(fmt::format("{} does not take this size", work.entry));
  Observed observed{.output = Bytes(output_elements(c) * output_element_bytes(c), kUnwrittenByte)};
  std::size_t traffic = observed.output.size();
  for (const Buffer& buffer : c.buffers) traffic += buffer.size();
  const float milliseconds = kernel_milliseconds(driver, repeats, c, launch, observed.output);
  std::string shape;
  for (const Axis& axis : c.space.axes) shape += fmt::format("{}{}", shape.empty() ? "" : ", ", axis.extent);
  fmt::print(R"({{"device": "{}", "entry": "{}", "shape": [{}], "bytes": {}, "ms": {}, "copy_ms": {}, "right": {}}})"
             "\n",
             driver.device_name(), work.entry, shape, traffic, milliseconds,
             copy_milliseconds(driver, repeats, traffic), !judge(c, observed));
  std::fflush(stdout);
}

}  // namespace
}  // namespace tile_verify

int main(int argc, char** argv) try {
  const int log2_cells = argc == 3 ? std::stoi(argv[1]) : 0;
  const int repeats = argc == 3 ? std::stoi(argv[2]) : 0;
  if (log2_cells < 13 || log2_cells > 31 || repeats < 1) {
    std::fputs("usage: gpu_bench LOG2_CELLS REPEATS, with LOG2_CELLS from 13 to 31\n", stderr);
    return 2;
  }
  const tile_verify::cuda::Driver driver;
  for (const auto& work : tile_verify::kWorks) measure(driver, work, tile_verify::Index{1} << log2_cells, repeats);
  return 0;
} catch (const std::exception& error) {
  std::fprintf(stderr, "gpu_bench: %s\n", error.what());
  return 3;
}
