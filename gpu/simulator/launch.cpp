#include "launch.hpp"

#include "notes.hpp"
#include "team.hpp"
#include "trace/tracer.hpp"

#include <algorithm>

namespace tile_verify::ptx {
namespace {

using simulator::Finding;
using Garbage = Choices::Garbage;

constexpr std::size_t kMostDoubtsTriedAlone = 16;

// A run to its end.
struct Run {
  std::unique_ptr<Machine> machine;
  bool completed = true;
  std::vector<Finding> findings;

  bool found(FaultKind kind) const {
    return std::ranges::any_of(findings, [&](const Finding& each) { return each.fault.kind == kind; });
  }
};

// For a run of the same launch with other choices, which may never end.
std::uint64_t budget_after(const Run& first) { return 8 * first.machine->warp_instructions + (1 << 20); }

class Launcher {
 public:
  Launcher(simulator::Device& device, const Program& program, const Launch& launch, Tracer* tracer)
      : device_(device), program_(program), launch_(launch), lessons_{.tracer = tracer} {}

  // Whether it ran to an end. What was recorded until then stands either way.
  bool record_and_take_back(const Choices& choices) {
    bool has_ended = true;
    try {
      Run run = judge_races(choices);
      if (!choices.only_block) try_other_orders(run);
    } catch (const TooLongToTrace&) {
      has_ended = false;
    } catch (const Unsupported&) {  // Alone, a block may wait for others.
      has_ended = false;
    }
    lessons_.journal.roll_back();
    return has_ended;
  }

  simulator::Execution launch() {
    Run run = judge_races({});
    try_other_orders(run);
    if (run.completed && !run.machine->findings.doubts().empty()) settle_doubts(run);
    run.machine->global.leave_footprints();
    std::ranges::move(run.findings, std::back_inserter(device_.findings));
    return execution_of(*run.machine, run.completed);
  }

 private:
  Run run_once(const Choices& choices) {
    for (;;) {
      lessons_.journal.roll_back();
      if (lessons_.tracer) lessons_.tracer->start_run();
      Run run{std::make_unique<Machine>(device_, program_, launch_, lessons_, choices)};
      try {
        run_grid(*run.machine);
      } catch (const Restart&) {
        if (!lessons_.foresight.is_complete) lessons_.foresight = {};
        continue;
      } catch (const LaunchEnded&) {
        run.completed = false;
      }
      run.findings = run.machine->findings.finish();
      return run;
    }
  }

  Run judge_races(const Choices& choices) {
    lessons_.foresight = {};
    if (Run run = run_once(choices); lessons_.foresight.writes.empty()) return run;
    lessons_.foresight.is_complete = true;
    return run_once(choices);
  }

  void try_other_orders(Run& run) {
    const bool contends = run.completed && run.machine->may_contend;
    const std::uint64_t first = contends ? lessons_.journal.digest() : 0;
    if (run.completed && run.machine->has_another_order()) run_again(run, {.is_reversed = true});
    if (run.completed && contends) contend(run, first);
    if (run.completed && run.found(FaultKind::SharedRace)) put_in_step(run);
  }

  // A block that runs to its end before the next starts never finds a lock taken, and never loses an update.
  void contend(Run& run, std::uint64_t first_digest) {
    const Choices before = run.machine->choices;
    const std::uint64_t digest_before = before.is_reversed ? lessons_.journal.digest() : first_digest;
    run_again(run, {.is_reversed = !before.is_reversed, .is_contended = true});
    // Only one run's memory is judged. This one's is kept if it is news, and has a block whose warps ran ahead.
    const std::uint64_t digest = lessons_.journal.digest();
    const bool is_kept = digest == digest_before || (digest != first_digest && volume_of(launch_.shape.grid) > 1);
    if (run.completed && !is_kept) run_again(run, before);
  }

  // A GPU's warps run side by side, so most races between them end well. One that is allowed must do so here.
  void put_in_step(Run& run) {
    Run in_step = judge_races({.is_in_step = true, .step_budget = budget_after(run)});
    run.machine = in_step.completed ? std::move(in_step.machine) : judge_races(run.machine->choices).machine;
  }

  // The findings add up, and the memory is the later run's.
  void run_again(Run& run, const Choices& choices) {
    Run again = judge_races(choices);
    for (Finding& finding : again.findings) {
      const auto is_same = [&](const Finding& known) {
        return known.fault.kind == finding.fault.kind && known.fault.source == finding.fault.source;
      };
      if (std::ranges::none_of(run.findings, is_same)) run.findings.push_back(std::move(finding));
    }
    again.findings = std::move(run.findings);
    run = std::move(again);
  }

  // Whether a run with other choices leaves other bits in memory, or fails where the first did not.
  bool differs(Choices choices, const Run& first, std::uint64_t digest) {
    choices.is_reversed = first.machine->choices.is_reversed;
    choices.is_contended = first.machine->choices.is_contended;
    choices.is_in_step = first.machine->choices.is_in_step;
    choices.step_budget = budget_after(first);
    lessons_.foresight = {};
    const Run run = run_once(choices);
    // Branches that go against their values may take a way that no garbage would.
    if (!run.completed) return !choices.inverts_doubts || run.found(FaultKind::Trap);
    const auto is_new = [&](FaultKind kind) { return run.found(kind) && !first.found(kind); };
    if (is_new(FaultKind::StrayWrite) || is_new(FaultKind::WriteToInput)) return true;
    if (!choices.inverts_doubts && (is_new(FaultKind::StrayRead) || is_new(FaultKind::UninitializedRead))) return true;
    return lessons_.journal.digest() != digest;
  }

  // A branch on unwritten bits is a fault if other garbage, or the other way, gives another result.
  void settle_doubts(Run& run) {
    const bool is_told = run.found(FaultKind::UninitializedRead);  // Then any other garbage gives another result.
    const std::uint64_t digest = lessons_.journal.digest();
    const bool matters = differs({.inverts_doubts = true}, run, digest) ||
                         (!is_told && (differs({.garbage = Garbage::Ones}, run, digest) ||
                                       differs({.garbage = Garbage::Random}, run, digest)));
    if (matters) blame_doubts(run, digest);
    // Otherwise the last run left the same memory as the first.
    if (matters || is_told) run_once(run.machine->choices);
  }

  void blame_doubts(Run& run, std::uint64_t digest) {
    const Findings& findings = run.machine->findings;
    const std::size_t known = run.findings.size();
    std::size_t tried = 0;
    for (const auto& [site, doubt] : findings.doubts()) {
      if (++tried > kMostDoubtsTriedAlone || findings.doubts().size() == 1) break;
      if (differs({.inverts_doubts = true, .only_site = site}, run, digest)) {
        run.findings.push_back(findings.finding_of_doubt(doubt, "the result depends on which way it goes"));
      }
    }
    if (run.findings.size() == known) {
      const std::string_view which = findings.doubts().size() == 1
                                         ? "the result depends on which way it goes"
                                         : "the result depends on this or another such branch";
      run.findings.push_back(findings.finding_of_doubt(findings.doubts().begin()->second, which));
    }
  }

  simulator::Device& device_;
  const Program& program_;
  const Launch& launch_;
  Lessons lessons_;
};

}  // namespace

simulator::Execution run_launch(simulator::Device& device, const Program& program, const Launch& launch) {
  if (auto execution = run_as_a_team(device, program, launch)) return std::move(*execution);
  return Launcher(device, program, launch, nullptr).launch();
}

void trace_launch(simulator::Device& device, const simulator::Kernel& kernel, const Launch& launch, Tracer& tracer) {
  if (tracer.has_given_up()) return;
  tracer.start_launch(kernel, launch.shape);
  if (!Launcher(device, kernel.program(), launch, &tracer).record_and_take_back({})) tracer.give_up();
}

Provenance trace_address(simulator::Device& device, const simulator::Kernel& kernel, const Launch& launch,
                         const Fault& fault) {
  const Dim3& grid = launch.shape.grid;
  const auto& [x, y, z] = fault.thread->block;
  const Dim3& block = launch.shape.block;
  const Dim3& thread = fault.thread->thread;
  Tracer tracer;
  tracer.watch((thread[2] * block[1] + thread[1]) * block[0] + thread[0]);
  tracer.start_launch(kernel, launch.shape);
  Launcher(device, kernel.program(), launch, &tracer)
      .record_and_take_back({.only_block = (z * grid[1] + y) * grid[0] + x});
  return tracer.of_address(fault, device.memory);
}

}  // namespace tile_verify::ptx
