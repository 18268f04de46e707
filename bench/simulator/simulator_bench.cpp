// Times launches of one kernel on the simulator, with all of its checks, over memory that the host uploaded.
// It prints the seconds of the fastest repeat, and the most memory that the process held, in bytes.
#include "simulator/simulator.hpp"
#include "support/atomic_file.hpp"
#include "support/filesystem.hpp"

#include <fmt/format.h>
#include <sys/resource.h>
#include <CLI/CLI.hpp>

#include <chrono>
#include <fstream>

namespace tile_verify::simulator {
namespace {

struct Options {
  std::string ptx;
  std::string entry;
  ptx::Dim3 grid{};
  ptx::Dim3 block{};
  std::vector<std::string> inputs;
  std::string output;
  std::uint64_t output_bytes = 0;
  int launches = 1;
  int threads = 1;
  int idle_allocations = 0;
  int repeats = 5;
};

constexpr std::size_t kChunkBytes = 1 << 20;

// A piece at a time, so that the process holds no second copy.
void upload(Simulator& gpu, Address address, const std::string& file) {
  gpu.allocate({.name = file, .address = address, .size = std::filesystem::file_size(file)});
  std::ifstream in(file, std::ios::binary);
  for (Bytes chunk(kChunkBytes); in.read(reinterpret_cast<char*>(chunk.data()), kChunkBytes).gcount() != 0;) {
    gpu.upload(address, std::span(chunk).first(in.gcount()), {});
    address += in.gcount();
  }
}

double seconds_for(const Kernel& kernel, const Options& options) {
  Simulator gpu(gpu_for(kernel.module().source->target()));
  std::vector<ptx::ArgumentValue> arguments;
  for (std::size_t i = 0; i <= options.inputs.size(); ++i) {
    if (i < options.inputs.size()) upload(gpu, spaced_address(i), options.inputs[i]);
    arguments.push_back(ptx::ArgumentValue::of(ptx::ValueKind::Pointer, spaced_address(i), sizeof(Address)));
  }
  const Address output = spaced_address(options.inputs.size());
  const Launch launch{.shape = {options.grid, options.block},
                      .parameters = ptx::pack_parameters(kernel.entry(), arguments),
                      .host_threads = options.threads};

  const auto start = std::chrono::steady_clock::now();
  gpu.allocate({.name = "output", .address = output, .size = options.output_bytes});
  for (int i = 0; i < options.idle_allocations; ++i) gpu.allocate({.address = 4096 * (i + Address{1}), .size = 256});
  for (int i = 0; i < options.launches; ++i) gpu.launch(kernel, launch);
  const double seconds = std::chrono::duration<double>(std::chrono::steady_clock::now() - start).count();

  if (const auto found = gpu.take_findings(); !found.empty()) throw std::runtime_error(found[0].fault.detail);
  if (!options.output.empty()) {
    Bytes bytes(options.output_bytes);
    gpu.download(bytes, output, {});
    write_file(options.output, std::string(bytes.begin(), bytes.end()));
  }
  return seconds;
}

void measure(const Options& options) {
  const Kernel kernel({std::make_shared<const ptx::Module>(read_file(options.ptx), options.ptx)}, options.entry);
  double best = std::numeric_limits<double>::infinity();
  for (int i = 0; i < options.repeats; ++i) best = std::min(best, seconds_for(kernel, options));
  rusage usage{};
  getrusage(RUSAGE_SELF, &usage);
  fmt::print("{} {}\n", best, usage.ru_maxrss * 1024);
}

}  // namespace
}  // namespace tile_verify::simulator

int main(int argc, char** argv) try {
  tile_verify::simulator::Options options;
  CLI::App app("Times a kernel whose parameters are its inputs and then its output");
  app.add_option("ptx", options.ptx)->required();
  app.add_option("entry", options.entry)->required();
  app.add_option("inputs", options.inputs);
  app.add_option("--grid", options.grid)->required();
  app.add_option("--block", options.block)->required();
  app.add_option("--output-bytes", options.output_bytes)->required();
  app.add_option("--output", options.output);
  app.add_option("--threads", options.threads);
  app.add_option("--launches", options.launches);
  app.add_option("--idle-allocations", options.idle_allocations);
  app.add_option("--repeats", options.repeats);
  CLI11_PARSE(app, argc, argv);
  tile_verify::simulator::measure(options);
} catch (const std::exception& error) {
  std::fputs(error.what(), stderr);
  return 1;
}
