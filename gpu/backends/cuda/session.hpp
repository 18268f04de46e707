// The conversation with one worker, for one thread at a time.
#pragma once

#include <map>

#include "layout.hpp"
#include "process.hpp"

namespace tile_verify::cuda {

// What became of a run that gave no image back.
struct RunFailure {
  std::variant<Fault, NotRun> cause;
};

class Session {
 public:
  // Throws BackendUnavailable.
  explicit Session(const Options& options);

  const std::string& device_name() const { return device_name_; }
  const DeviceFacts& facts() const { return facts_; }
  // After a kernel's fault, or once it holds many kernels, only a new worker will do.
  bool is_spent() const;

  // With one copy of the arena each way, and one synchronisation.
  std::variant<std::vector<JobResult>, RunFailure> run(std::span<const JobLayout> layouts);

 private:
  struct Loaded {
    std::shared_ptr<const ptx::Module> module;  // So that no other function takes this one's address.
    std::variant<KernelHandle, NotRun> kernel;
  };

  const Channel& channel() const { return process_.channel(); }
  void await_answer(std::chrono::duration<double> limit);
  const Loaded& load(const backends::Entry& entry);
  Bases reserve(const Footprint& footprint);
  void send_launches(std::span<const JobLayout> layouts, std::span<const Bases> bases);
  std::variant<std::vector<JobResult>, RunFailure> exchange(std::span<const JobLayout> layouts);

  const std::chrono::duration<double> time_limit_;
  WorkerProcess process_;
  std::string device_name_;
  DeviceFacts facts_;
  std::map<const ptx::Function*, Loaded> kernels_;
  bool ruined_ = false;
};

Footprint operator+(const Footprint& a, const Footprint& b);

}  // namespace tile_verify::cuda
