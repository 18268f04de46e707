#include <dlfcn.h>
#include <fmt/format.h>
#include <tile_verify/on_device.hpp>
#include <tile_verify/refusal.hpp>

#include <algorithm>
#include <mutex>

#include "gpu_memory.hpp"
#include "workload/user_workload.hpp"

namespace tile_verify {
namespace {

runtime::CaseMemory& case_memory() {
  static GpuMemory real;
  using Simulated = decltype(runtime::tile_verify_case_memory_1);
  auto* simulated = reinterpret_cast<Simulated*>(dlsym(RTLD_DEFAULT, runtime::kCaseMemorySymbol));
  return simulated != nullptr ? *simulated() : real;
}

class PlacedBuffers final : public DeviceBuffers {
 public:
  PlacedBuffers(runtime::CaseMemory& memory, const workload::Workload& workload)
      : memory_(memory), buffers_(workload.buffers), starts_(buffers_.size()) {}
  PlacedBuffers(const PlacedBuffers&) = delete;
  PlacedBuffers& operator=(const PlacedBuffers&) = delete;
  ~PlacedBuffers() {
    for (void* start : starts_) memory_.release(start);
  }

  void place_all() {
    for (std::size_t i = 0; i < buffers_.size(); ++i) starts_[i] = memory_.place(buffers_[i].contents);
  }

  std::vector<Patch> returned(std::size_t index) const {
    const auto& [contents, how, pointers] = buffers_[index];
    if (how == workload::Returned::Nothing) return {};
    std::vector<Patch> pieces = memory_.changes(starts_[index], contents);
    if (how == workload::Returned::Touched) return pieces;
    Bytes whole = contents.read_all();
    for (const Patch& piece : pieces) std::ranges::copy(piece.bytes, whole.begin() + piece.offset);
    return {{0, std::move(whole)}};
  }

 private:
  void* find(std::string_view name) const override {
    std::string names;
    for (std::size_t i = buffers_.size(); i-- > 0;) {
      if (buffers_[i].contents.name == name) return starts_[i];
      names = "\n  " + buffers_[i].contents.name + names;
    }
    throw BadInput(fmt::format("the case has no buffer \"{}\". It has:{}", name, names));
  }

  runtime::CaseMemory& memory_;
  const std::vector<workload::Memory>& buffers_;
  std::vector<void*> starts_;
};

Observed run_on_device(const Case& c, const DeviceLauncher& launch) {
  Case without_kernel = c;
  without_kernel.kernel.reset();
  const auto [workload, outputs] = workload::workload_of(without_kernel, {});
  runtime::CaseMemory& memory = case_memory();
  PlacedBuffers buffers(memory, workload);
  buffers.place_all();
  memory.take_events();  // Those of earlier work are not this case's.
  launch(c, buffers);
  memory.wait();
  workload::Ran ran;
  for (std::size_t i = 0; i < workload.buffers.size(); ++i) ran.returned.push_back(buffers.returned(i));
  const runtime::Tally events = memory.take_events();
  if (!events.gaps.empty()) throw BackendUnavailable(events.gaps.front().reason);
  for (const runtime::ProgramFault& found : events.faults) ran.faults.push_back(found.fault);
  ran.notes.assign(events.notes.begin(), events.notes.end());
  return workload::observed_of(workload, outputs, std::move(ran), false);
}

}  // namespace

Launcher on_device(DeviceLauncher launch) {
  return [launch = std::move(launch)](const Case& c, Observed& run) {
    static std::mutex one_at_a_time;
    const std::lock_guard lock(one_at_a_time);
    run = run_on_device(c, launch);
  };
}

}  // namespace tile_verify
