#include "machine.hpp"

#include "kernels/prepared.hpp"

#include <algorithm>
#include <deque>

namespace tile_verify::host {
namespace {

// Ends the launch, once its fault is recorded.
struct Stopped {};

// Making a buffer whole pays only where much of it may be read.
bool is_worth_making(const Buffer& buffer, Index cells) {
  return buffer.size() <= std::min(16 * cells + 1024, Index{1} << 24);
}

// Kept from launch to launch.
std::deque<Fiber>& fibers_of_this_thread(int count) {
  thread_local std::deque<Fiber> fibers;
  while (std::ssize(fibers) < count) fibers.emplace_back(fibers.size());
  return fibers;
}

}  // namespace

Machine::Machine(const Case& c, const BuiltInLaunch& launch)
    : launch_(launch),
      output_(static_cast<std::size_t>(output_elements(c) * output_element_bytes(c)), kUnwrittenByte),
      element_bytes_(static_cast<std::size_t>(output_element_bytes(c))),
      trace_capacity_(launch.prepared().trace_capacity),
      trace_bytes_(static_cast<std::uint64_t>(launch.trace_bytes())),
      trace_(std::make_unique_for_overwrite<std::uint32_t[]>(trace_bytes_ / 4 + 1)),
      // A thread takes a few steps at each level for each leaf, and a few for each cell.
      step_limit_(128 * c.space.cells() + 4096) {
  trace_[0] = 0;
  inputs_.reserve(launch.buffers().size());
  for (BufferId id : launch.buffers()) {
    const Buffer& buffer = c.buffer(id);
    Input& input = inputs_.emplace_back(Input{&buffer, static_cast<std::uint64_t>(buffer.size())});
    if (const auto view = buffer.view()) {
      input.bytes = view->data();
    } else if (is_worth_making(buffer, c.space.cells())) {
      input.copy = buffer.read_all();
      input.bytes = input.copy.data();
    }
  }
}

void Machine::load_slowly(const Input& input, std::uint64_t byte, std::span<std::uint8_t> into, Where where) {
  if (faults_.allows(FaultKind::StrayRead, input.buffer->name, input.size, byte, into.size(), where)) {
    input.buffer->read(static_cast<Index>(byte), into);
  } else {
    std::ranges::fill(into, 0);
  }
}

// An element that holds anything but its first bytes was written before. So this misses a race only if the first
// value to arrive was those very bytes.
void Machine::check_rewrite(std::uint64_t byte, std::span<const std::uint8_t> bytes, Where where) {
  const std::size_t size = std::min(element_bytes_, bytes.size());
  for (std::size_t at = 0; at < bytes.size(); at += size) {
    const std::uint8_t* held = &output_[byte + at];
    if (std::memcmp(held, kUnwritten.data(), size) != 0 && std::memcmp(held, &bytes[at], size) != 0)
      return faults_.add(FaultKind::OutputRace, "output", output_.size(), byte + at, size, where);
  }
}

void Machine::copy_async(int shared_byte, int buffer, std::uint64_t byte, int bytes, Where where) {
  device::detail::trap_unless(bytes == 4 || bytes == 8 || bytes == 16, "cp.async copies 4, 8 or 16 bytes");
  std::array<std::uint8_t, 16> line{};
  const auto size = static_cast<std::size_t>(bytes);
  load_bytes(buffer, byte, line.data(), size, where);
  shared_.copy_async(place_, shared_byte, std::span(line).first(size), where);
}

void Machine::copy_bulk(int shared_byte, int buffer, std::uint64_t byte, int bytes, int mbarrier, Where where) {
  std::array<std::uint8_t, 16> line{};
  device::detail::trap_unless(bytes > 0 && bytes % 16 == 0, "a bulk copy moves whole lines of 16 bytes");
  for (int done = 0; done < bytes; done += 16) {
    load_bytes(buffer, byte + static_cast<unsigned>(done), line.data(), line.size(), where);
    shared_.copy_bulk(place_, shared_byte + done, line, mbarrier, where);
  }
}

// A thread yields only at a barrier of the cube, so the arrivals must come before one.
void Machine::await_phase(int mbarrier, unsigned parity) {
  if (shared_.await_phase(place_, mbarrier, parity)) return;
  faults_.add(FaultKind::StuckBarrier, "a thread waits for a phase of an mbarrier that has not ended");
  throw Stopped{};
}

void Machine::exceed_step_limit() {
  faults_.add(FaultKind::StepLimit, "the kernel took more steps than any walk of this space needs");
  throw Stopped{};
}

bool Machine::barrier_any(bool vote) {
  device::detail::trap_unless(fiber_ != nullptr, "a barrier in a kernel that was launched without any");
  step();
  votes_ = votes_ || vote;
  fiber_->suspend();
  return last_votes_;
}

void Machine::become(int place) {
  const auto width = static_cast<std::uint32_t>(launch_.shape().plane_width);
  place_ = place;
  faults_.thread.plane = static_cast<std::uint32_t>(place) / width;
  faults_.thread.unit = static_cast<std::uint32_t>(place) % width;
}

void Machine::for_each_cube(const std::function<void()>& run_cube) {
  const auto& grid = launch_.shape().grid;
  auto& cube = faults_.thread.cube;
  faults_.thread.cubes_along_x = static_cast<std::uint32_t>(grid[0]);
  try {
    for (cube[2] = 0; cube[2] < grid[2]; ++cube[2])
      for (cube[1] = 0; cube[1] < grid[1]; ++cube[1])
        for (cube[0] = 0; cube[0] < grid[0]; ++cube[0]) run_cube();
  } catch (const device::Trap& trap) {
    faults_.add(FaultKind::Trap, trap.what());
  } catch (const Stopped&) {
    return;
  }
}

void Machine::run_in_turn(const std::function<bool()>& takes_part, const std::function<void()>& body) {
  std::vector<int> places;
  for (int place = 0; place < threads_in_cube(); ++place) {
    become(place);
    if (takes_part()) places.push_back(place);
  }
  for_each_cube([&] {
    for (int place : places) {
      become(place);
      steps_left_ = step_limit_;
      body();
    }
  });
}

void Machine::run_cube_with_barriers(const std::function<void()>& body) {
  const int threads = threads_in_cube();
  std::deque<Fiber>& fibers = fibers_of_this_thread(threads);
  shared_.start_cube(launch_.shared_bytes(), threads);
  steps_left_ = step_limit_ * threads;
  for (bool is_first = true;; is_first = false) {
    int waiting = 0;
    auto fiber = fibers.begin();
    for (int place = 0; place < threads; ++place, ++fiber) {
      become(place);
      fiber_ = &*fiber;
      is_first ? fiber->start(body) : fiber->resume();
      waiting += fiber->is_suspended() ? 1 : 0;
    }
    if (waiting == 0) return;
    if (waiting < threads) {
      faults_.add(FaultKind::StuckBarrier,
                  std::to_string(waiting) + " threads of the cube wait at a barrier that the others ended without");
      throw Stopped{};
    }
    last_votes_ = std::exchange(votes_, false);
    shared_.pass_barrier();
  }
}

void Machine::run_with_barriers(const std::function<void()>& body) {
  for_each_cube([&] { run_cube_with_barriers(body); });
  for (Fiber& fiber : fibers_of_this_thread(0)) fiber.cancel();
  fiber_ = nullptr;
}

Observed Machine::finish(bool count_loads) && {
  Observed observed{.output = std::move(output_), .faults = faults_.take()};
  launch_.complete(observed, {reinterpret_cast<const std::uint8_t*>(trace_.get()), trace_bytes_});
  for (std::size_t slot = 0; count_loads && slot < inputs_.size(); ++slot) {
    const auto& loads = inputs_[slot].loads;
    for (std::size_t log = 0; log < loads.size(); ++log)
      if (loads[log] != 0) observed.loads.push_back({launch_.buffers()[slot], 1 << log, loads[log]});
  }
  return observed;
}

}  // namespace tile_verify::host
