// A simulator with two allocations, for kernels of a few lines.
#pragma once

#include "simulator/simulator.hpp"
#include "tests/harness.hpp"

namespace tile_verify::ptx::testing {

using simulator::Address;
using simulator::Call;
using simulator::CallId;
using simulator::Finding;
using simulator::Kernel;

inline constexpr Address kIn = simulator::spaced_address(0);
inline constexpr Address kOut = simulator::spaced_address(1);

struct Bench : simulator::Simulator {
  std::uint32_t threads = 1;

  explicit Bench(std::uint64_t size = 64) : Simulator(simulator::gpu_for("sm_80")) {
    allocate({.name = "in", .address = kIn, .size = size, .made_by = CallId{3}});
    allocate({.name = "out", .address = kOut, .size = size});
  }

  simulator::Execution run(const std::string& body, Address in = kIn, Address out = kOut, Call call = {}) {
    const Kernel kernel({std::make_shared<const Module>(kernel_of(body), "PTX")}, "k");
    return launch(kernel, launch_of(in, out), call);
  }

  simulator::Launch launch_of(Address in, Address out) const {
    const auto bytes = std::bit_cast<std::array<std::uint8_t, 16>>(std::array{in, out});
    return {.shape = {.block = {threads, 1, 1}}, .parameters = {bytes.begin(), bytes.end()}, .traces_addresses = true};
  }

  void put(Address at, std::uint32_t word, Call call = {}) {
    upload(at, std::bit_cast<std::array<std::uint8_t, 4>>(word), call);
  }

  std::uint32_t get(Address at, Call call = {}) {
    std::array<std::uint8_t, 4> bytes{};
    download(bytes, at, call);
    return std::bit_cast<std::uint32_t>(bytes);
  }

  Kinds kinds() {
    Kinds found;
    for (const Finding& finding : take_findings()) found.push_back(finding.fault.kind);
    return found;
  }
};

}  // namespace tile_verify::ptx::testing
