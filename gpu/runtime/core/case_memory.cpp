#include "runtime/case_memory.hpp"

#include "runtime/device.hpp"

namespace tile_verify::runtime {
namespace {

void on_device(CallBody body) {
  if (const cudaError_t status = call_device(body, "on_device"); status != cudaSuccess) {
    throw BackendUnavailable(std::string("the simulated GPU cannot hold this case: ") + meaning_of(status));
  }
}

class SimulatedCaseMemory : public CaseMemory {
 public:
  void* place(const Buffer& contents) override {
    const auto size = static_cast<std::uint64_t>(contents.size());
    const bool written = contents.use != BufferUse::Unwritten;
    Address start = 0;
    on_device([&](Device& device) {
      start = device.memory.take_addresses(size);
      device.memory.add({MemoryKind::Case}, {.name = contents.name,
                                             .address = start,
                                             .size = size,
                                             .initial = written ? &contents : nullptr,
                                             .written = written,
                                             .read_only = contents.use == BufferUse::ReadOnly,
                                             .made_by = device.identify_call()});
    });
    return pointer_to(start);
  }

  void wait() override {
    on_device([](Device& device) { device.streams.wait_for_all(); });
  }

  std::vector<Patch> changes(void* start, const Buffer& /*contents*/) override {
    std::vector<Patch> pieces;
    on_device([&, address = address_of(start)](Device& device) {
      device.simulator.require_defined(address);
      for (const simulator::Range range : device.simulator.touched(address)) {
        Patch& piece = pieces.emplace_back(Patch{static_cast<Index>(range.address - address), Bytes(range.size)});
        device.simulator.peek(address, range.address - address, piece.bytes, kUnwrittenByte);
      }
    });
    return pieces;
  }

  void release(void* start) noexcept override {
    const auto free = [&](Device& device) {
      device.streams.wait_for_all();
      device.memory.free(address_of(start), {MemoryKind::Case}, {.id = device.identify_call()});
    };
    if (start != nullptr) call_device(free, "on_device");
  }

  Tally take_events() override {
    Tally events;
    on_device([&](Device& device) { events = device.recorder.take(); });
    return events;
  }
};

}  // namespace

CaseMemory* tile_verify_case_memory_1() {
  static SimulatedCaseMemory memory;
  return &memory;
}

}  // namespace tile_verify::runtime
