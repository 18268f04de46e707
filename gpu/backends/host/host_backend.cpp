#include <tile_verify/host_backend.hpp>

#include "kernels/prepared.hpp"
#include "kernels/run_thread.hpp"
#include "machine.hpp"

namespace tile_verify {
namespace {

using kernels::KernelId;

constexpr Index kMostSimulatedThreads = Index{1} << 28;
constexpr Index kMostOutputBytes = Index{4} << 30;

template <KernelId kKernel>
void simulate(const kernels::Prepared& prepared, host::Machine& machine) {
  if constexpr (kernels::is_tuned(kKernel)) {
    machine.run_in_turn([] { return true; },
                        [&] { kernels::run_thread<kKernel>(prepared.sizes, machine, machine.thread()); });
  } else {
    const device::Plan& plan = prepared.lowered.plan;
    // A copy, since the machine's is another thread's after a barrier.
    const auto body = [&] {
      kernels::run_thread<kKernel>(plan, prepared.schedule, machine, device::Thread(machine.thread()));
    };
    if constexpr (kernels::is_staged(kKernel)) {
      machine.run_with_barriers(body);
    } else {
      machine.run_in_turn([&] { return kernels::takes_part(plan, prepared.schedule.sharing, machine.thread()); }, body);
    }
  }
}

// In the order of KernelId.
constexpr std::array kSimulators{
    simulate<KernelId::Read32>,           simulate<KernelId::Read64>, simulate<KernelId::Staged32>,
    simulate<KernelId::Staged64>,         simulate<KernelId::Bulk64>, simulate<KernelId::PagedFp8>,
    simulate<KernelId::PagedFp8Unpinned>, simulate<KernelId::Int4>,   simulate<KernelId::Nvfp4>};

std::optional<NotRun> too_large_to_simulate(const Case& c, const LaunchShape& shape) {
  const Index cubes = shape.grid[0] * shape.grid[1] * shape.grid[2];
  if (cubes > device::detail::quotient(kMostSimulatedThreads, shape.planes * shape.plane_width))
    return NotRun{"the launch has more than the 2^28 threads that the host backend simulates"};
  if (output_elements(c) * output_element_bytes(c) > kMostOutputBytes)
    return NotRun{"the output is larger than the 4 GiB that the host backend holds"};
  return std::nullopt;
}

class HostBackend final : public Backend {
 public:
  std::string_view name() const override { return "host"; }

  Outcome run(const Case& c, const RunOptions& options) const override {
    if (c.kernel)
      return NotRun{"the host backend runs only the built-in kernels; a kernel of your own needs ptx or cuda"};
    try {
      return run_built_in(c, options);
    } catch (const std::logic_error& trap) {  // A Trap, or a plan builder that refuses a valid case.
      const auto bytes = static_cast<std::size_t>(output_elements(c) * output_element_bytes(c));
      return Observed{.output = Bytes(bytes, kUnwrittenByte),
                      .faults = {{.kind = FaultKind::Trap,
                                  .detail = std::string(trap.what()) + ", while the launch was worked out"}}};
    }
  }

 private:
  static Outcome run_built_in(const Case& c, const RunOptions& options) {
    const auto found = BuiltInLaunch::of(c, options.trace);
    if (const auto* not_run = std::get_if<NotRun>(&found)) return *not_run;
    const auto& launch = std::get<BuiltInLaunch>(found);
    if (const auto not_run = too_large_to_simulate(c, launch.shape())) return *not_run;
    host::Machine machine(c, launch);
    kSimulators.at(static_cast<std::size_t>(launch.prepared().kernel))(launch.prepared(), machine);
    return std::move(machine).finish(options.count_loads);
  }
};

}  // namespace

std::unique_ptr<Backend> host_backend() { return std::make_unique<HostBackend>(); }

}  // namespace tile_verify
