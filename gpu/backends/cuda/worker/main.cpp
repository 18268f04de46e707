// The process that drives the GPU. It answers requests on its standard input, a socket, until that closes.
#include <unistd.h>

#include <cstdlib>
#include <map>
#include <thread>
#include <vector>

#include "channel.hpp"
#include "worker/workspace.hpp"

namespace tile_verify::cuda {
namespace {

struct QueuedLaunch {
  LaunchHeader header;
  std::vector<std::uint64_t> offsets;
  std::vector<std::uint8_t> parameters;
  std::string refusal;
};

// Any DriverError comes before the first word of an answer, and after the last of its request.
class Server {
 public:
  Server(const Channel& channel, const Driver& driver) : channel_(channel), driver_(driver), workspace_(driver) {}

  void serve(Request request) try {
    switch (request) {
      case Request::Load: return load();
      case Request::Reserve: return answer(workspace_.reserve(channel_.receive<Footprint>()));
      case Request::Run: return run();
    }
  } catch (const DriverError& error) {
    channel_.send_text(error.what());
  }

 private:
  void answer(const Plain auto& value) const {
    channel_.send_text({});
    channel_.send(value);
  }

  void load() {
    const std::string ptx = channel_.receive_text();
    const std::string entry = channel_.receive_text();
    CUmodule& module = modules_[ptx];
    if (module == nullptr) module = driver_.load_module(ptx.c_str());
    kernels_.push_back(driver_.kernel_of(module, entry));
    driver_.allow_all_shared_memory(kernels_.back());
    answer(static_cast<KernelHandle>(kernels_.size() - 1));
  }

  void run() {
    const auto granules = channel_.receive_list<std::vector<std::uint64_t>>();
    const auto extents = channel_.receive_list<std::vector<Extent>>();
    channel_.receive_bytes(workspace_.image());
    std::vector<QueuedLaunch> launches(channel_.receive<std::size_t>());
    for (QueuedLaunch& launch : launches) {
      launch = {channel_.receive<LaunchHeader>(), channel_.receive_list<std::vector<std::uint64_t>>(),
                channel_.receive_list<std::vector<std::uint8_t>>()};
    }
    const std::string ruin = execute(granules, extents, launches);
    channel_.send_text({});
    channel_.send_text(ruin);
    if (!ruin.empty()) return;
    for (const QueuedLaunch& launch : launches) channel_.send_text(launch.refusal);
    channel_.send_bytes(workspace_.image());
  }

  // A kernel's error may come out of any later call, and then of every one, so only the synchronisation tells it from
  // a call's own error.
  std::string execute(std::span<const std::uint64_t> granules, std::span<const Extent> extents,
                      std::span<QueuedLaunch> launches) {
    std::exception_ptr failure;
    try {
      workspace_.map(granules);
      for_each_extent(extents, [&](Extent e, std::byte* bytes) { driver_.upload(e.address, bytes, e.bytes, nullptr); });
      for (QueuedLaunch& launch : launches) enqueue(launch);
      for_each_extent(extents, [&](Extent e, std::byte* to) { driver_.download(to, e.address, e.bytes, nullptr); });
    } catch (const DriverError&) {
      failure = std::current_exception();
    }
    if (const CUresult error = driver_.synchronize.attempt()) return driver_.library.describe(error);
    workspace_.unmap_all();
    if (failure) std::rethrow_exception(failure);
    return {};
  }

  void for_each_extent(std::span<const Extent> extents, const auto& copy) const {
    std::byte* bytes = workspace_.image().data();
    for (const Extent& extent : extents) {
      copy(extent, bytes);
      bytes += extent.bytes;
    }
  }

  void enqueue(QueuedLaunch& launch) const {
    std::vector<void*> arguments;
    arguments.reserve(launch.offsets.size());
    for (const std::uint64_t offset : launch.offsets) arguments.push_back(launch.parameters.data() + offset);
    const auto& [handle, grid, block, shared_bytes, cooperative] = launch.header;
    CUfunction kernel = kernels_.at(static_cast<std::size_t>(handle));
    const CUresult error = cooperative != 0
                               ? driver_.find<decltype(cuLaunchCooperativeKernel)>("cuLaunchCooperativeKernel")
                                     .attempt(kernel, grid[0], grid[1], grid[2], block[0], block[1], block[2],
                                              shared_bytes, nullptr, arguments.data())
                               : driver_.launch.attempt(kernel, grid[0], grid[1], grid[2], block[0], block[1], block[2],
                                                        shared_bytes, nullptr, arguments.data(), nullptr);
    if (error != CUDA_SUCCESS) launch.refusal = driver_.library.describe(error);
  }

  const Channel& channel_;
  const Driver& driver_;
  Workspace workspace_;
  std::map<std::string, CUmodule> modules_;  // By their PTX, so that one's kernels share its variables.
  std::vector<CUfunction> kernels_;
};

void serve_until_closed(const Channel& channel, const std::string& library) try {
  const Driver driver(library);
  channel.send_text({});
  channel.send_text(driver.device_name());
  channel.send(driver.facts());
  Server server(channel, driver);
  while (true) server.serve(channel.receive<Request>());
} catch (const DriverError& error) {
  channel.send_text(error.what());
}

}  // namespace
}  // namespace tile_verify::cuda

int main(int argc, char** argv) try {
  using namespace tile_verify::cuda;
  static const Channel& channel = *new Channel(STDIN_FILENO);  // It outlives main, for the thread below.
  // A kernel that never ends holds the main thread, and must not outlive a parent that was killed.
  std::thread([] {
    channel.wait_until_closed();
    std::_Exit(EXIT_FAILURE);
  }).detach();
  serve_until_closed(channel, argc > 1 ? argv[1] : kDriverLibrary);
  return EXIT_SUCCESS;
} catch (const tile_verify::cuda::ChannelClosed&) {
  return EXIT_SUCCESS;
} catch (...) {
  return EXIT_FAILURE;
}
