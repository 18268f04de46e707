#include "session.hpp"

#include <fmt/format.h>

#include <utility>

namespace tile_verify::cuda {
namespace {

using Seconds = std::chrono::duration<double>;

constexpr Seconds kDriverLimit{600};  // For the driver to start, to compile a module or to allocate.
constexpr std::size_t kMostKernels = 1024;

// The worker could not do what was asked, and is ready for the next request.
struct Declined : std::runtime_error {
  using std::runtime_error::runtime_error;
};

// Far longer than the copies and mappings of a run take, so that they never count against a kernel.
Seconds allowance_for(const Footprint& footprint) {
  return Seconds(static_cast<double>(footprint.image_bytes) / 1e8 + static_cast<double>(footprint.granules) / 100);
}

// The jobs of a run, side by side. The image is the arena, and then the pieces of sparse areas.
struct Arrangement {
  explicit Arrangement(std::span<const JobLayout> layouts) {
    for (const JobLayout& layout : layouts) {
      starts.push_back(total);
      total = total + layout.footprint();
    }
  }

  JobLayout::Place place(std::size_t job) const {
    return {starts[job].arena_bytes, total.arena_bytes + starts[job].image_bytes - starts[job].arena_bytes};
  }

  std::vector<Bases> bases(Bases whole) const {
    std::vector<Bases> each;
    each.reserve(starts.size());
    for (const Footprint& at : starts) each.push_back({whole.arena + at.arena_bytes, whole.sparse + at.sparse_bytes});
    return each;
  }

  std::vector<Footprint> starts;
  Footprint total;
};

void send_memory(const Channel& channel, std::span<const JobLayout> layouts, std::span<const Bases> bases,
                 const Footprint& total, const Bytes& image) {
  std::vector<std::uint64_t> granules;
  std::vector<Extent> extents{{bases[0].arena, total.arena_bytes}};
  for (std::size_t i = 0; i < layouts.size(); ++i) layouts[i].add_sparse_parts(bases[i], granules, extents);
  channel.send_list(granules);
  channel.send_list(extents);
  channel.send_bytes(std::as_bytes(std::span(image)));
}

}  // namespace

Footprint operator+(const Footprint& a, const Footprint& b) {
  return {a.arena_bytes + b.arena_bytes, a.sparse_bytes + b.sparse_bytes, a.granules + b.granules,
          a.image_bytes + b.image_bytes};
}

Session::Session(const Options& options) : time_limit_(options.time_limit), process_(options) {
  try {
    await_answer(kDriverLimit);
    device_name_ = channel().receive_text();
    facts_ = channel().receive<DeviceFacts>();
  } catch (const std::runtime_error& error) {
    throw BackendUnavailable(error.what());
  }
}

bool Session::is_spent() const { return ruined_ || kernels_.size() >= kMostKernels; }

void Session::await_answer(Seconds limit) {
  if (!channel().answers_within(limit)) {
    process_.kill();
    throw BackendUnavailable(fmt::format("the NVIDIA driver did not answer within {:g} s", limit.count()));
  }
  if (const std::string why = channel().receive_text(); !why.empty()) throw Declined(why);
}

const Session::Loaded& Session::load(const backends::Entry& entry) {
  if (const auto known = kernels_.find(entry.function); known != kernels_.end()) return known->second;
  channel().send(Request::Load);
  channel().send_text(entry.module->text());
  channel().send_text(entry.function->name);
  Loaded loaded{entry.module};
  try {
    await_answer(kDriverLimit);
    loaded.kernel = channel().receive<KernelHandle>();
  } catch (const Declined& declined) {
    loaded.kernel = NotRun{declined.what()};
  }
  return kernels_.emplace(entry.function, std::move(loaded)).first->second;
}

Bases Session::reserve(const Footprint& footprint) {
  channel().send(Request::Reserve);
  channel().send(footprint);
  await_answer(kDriverLimit);
  return channel().receive<Bases>();
}

void Session::send_launches(std::span<const JobLayout> layouts, std::span<const Bases> bases) {
  std::size_t count = 0;
  for (const auto& layout : layouts) count += layout.job().entries.size();
  channel().send(count);
  for (std::size_t i = 0; i < layouts.size(); ++i) {
    const Job& job = layouts[i].job();
    const std::vector<std::uint64_t> addresses = layouts[i].buffer_addresses(bases[i]);
    for (std::size_t k = 0; k < job.entries.size(); ++k) {
      const workload::Launch& launch = job.work->launches[k];
      const ptx::Function& function = *job.entries[k].function;
      const ptx::Shape shape = backends::shape_of(launch);
      channel().send(LaunchHeader{std::get<KernelHandle>(load(job.entries[k]).kernel), shape.grid, shape.block,
                                  shape.shared_bytes, launch.cooperative ? 1U : 0U});
      std::vector<std::uint64_t> offsets = ptx::parameter_offsets(function);
      offsets.pop_back();
      channel().send_list(offsets);
      channel().send_list(backends::parameters_of(launch, function, addresses));
    }
  }
}

std::variant<std::vector<JobResult>, RunFailure> Session::exchange(std::span<const JobLayout> layouts) {
  for (const JobLayout& layout : layouts) {
    for (const backends::Entry& entry : layout.job().entries) {
      if (const auto* refused = std::get_if<NotRun>(&load(entry).kernel)) throw Declined(refused->reason);
    }
  }
  const Arrangement run(layouts);
  const std::vector<Bases> bases = run.bases(reserve(run.total));
  Bytes before(run.total.image_bytes);
  for (std::size_t i = 0; i < layouts.size(); ++i) layouts[i].fill(run.place(i), bases[i], before);
  channel().send(Request::Run);
  send_memory(channel(), layouts, bases, run.total, before);
  send_launches(layouts, bases);

  if (!channel().answers_within(time_limit_ + allowance_for(run.total))) {
    process_.kill();
    return RunFailure{Fault{.kind = FaultKind::StepLimit,
                            .detail = fmt::format("the kernel was still running after {:g} s, the limit that "
                                                  "TILE_VERIFY_CUDA_SECONDS sets",
                                                  time_limit_.count())}};
  }
  await_answer(kDriverLimit);
  if (std::string ruin = channel().receive_text(); !ruin.empty()) {
    return RunFailure{Fault{.kind = FaultKind::DeviceError, .detail = std::move(ruin)}};
  }

  std::vector<JobResult> results(layouts.size());
  for (std::size_t i = 0; i < layouts.size(); ++i) {
    for (std::size_t launch = 0; launch < layouts[i].job().entries.size(); ++launch) {
      const std::string refusal = channel().receive_text();
      if (!refusal.empty()) results[i] = NotRun{"the GPU refuses this grid, block and shared memory: " + refusal};
    }
  }
  Bytes after(before.size());
  channel().receive_bytes(std::as_writable_bytes(std::span(after)));
  for (std::size_t i = 0; i < layouts.size(); ++i) {
    if (std::holds_alternative<Ran>(results[i])) results[i] = layouts[i].inspect(run.place(i), before, after);
  }
  return results;
}

std::variant<std::vector<JobResult>, RunFailure> Session::run(std::span<const JobLayout> layouts) {
  ruined_ = true;  // Until the worker is known to be between requests again.
  try {
    auto outcome = exchange(layouts);
    ruined_ = std::holds_alternative<RunFailure>(outcome);
    return outcome;
  } catch (const Declined& declined) {
    ruined_ = false;
    return RunFailure{NotRun{declined.what()}};
  } catch (const ChannelClosed& closed) {
    return RunFailure{NotRun{closed.what()}};
  }
}

}  // namespace tile_verify::cuda
