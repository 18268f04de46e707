// A stand-in for libcuda.so.1, for tests. It runs kernels on the PTX executor, and refuses what cuda.h says a driver
// refuses. Work on a stream waits for a synchronisation, so that a missing one shows.
//
//   TILE_VERIFY_STAND_IN       "no-gpu", "no-mapping", or "old" for a driver of CUDA 11.8
//   TILE_VERIFY_STAND_IN_LOG   a file, which gains a line for each call: the process's id and the function's name
#pragma once

#include <cuda.h>

#include <chrono>
#include <deque>
#include <functional>
#include <source_location>

#include "simulator/simulator.hpp"

struct CUctx_st {};

struct CUfunc_st {
  tile_verify::simulator::Kernel kernel;
  std::uint64_t most_dynamic_shared_bytes = 0;
};

struct CUmod_st {
  std::shared_ptr<const tile_verify::ptx::Module> source;
  std::deque<CUfunc_st> functions;
};

struct CUevent_st {
  bool recorded = false;
  std::optional<std::chrono::steady_clock::time_point> reached;
};

namespace tile_verify::stand_in {

inline constexpr std::uint64_t kMemoryBytes = std::uint64_t{8} << 30;
inline constexpr std::uint64_t kGranuleBytes = 2 << 20;
inline constexpr int kArchitecture = 80;
inline constexpr std::uint64_t kDefaultSharedBytes = 48 << 10;
inline constexpr std::uint64_t kMostSharedBytes = 163 << 10;

struct Block {
  std::shared_ptr<std::uint8_t> bytes;
  std::uint64_t size = 0;
  bool is_mapping = false;
  bool accessible = true;
};

struct State {
  bool initialized = false;
  bool retained = false;
  CUctx_st context;
  CUresult sticky_error = CUDA_SUCCESS;
  std::map<CUdeviceptr, Block> blocks;
  std::deque<std::function<CUresult()>> stream;
  std::deque<CUmod_st> modules;
  std::deque<CUevent_st> events;

  CUresult synchronize();
};

State& state();
bool acts_as(std::string_view kind);

// Thrown inside a call, and returned from it.
struct Refuse {
  CUresult error;
};

inline void require(bool holds, CUresult error = CUDA_ERROR_INVALID_VALUE) {
  if (!holds) throw Refuse{error};
}

inline void require_success(CUresult result) { require(result == CUDA_SUCCESS, result); }

enum class Needs : std::uint8_t { Nothing, Init, Context };

// Logs the calling function and runs its body, if the process and the thread are ready for it.
CUresult call(Needs needs, const std::function<void()>& body,
              std::source_location caller = std::source_location::current());

}  // namespace tile_verify::stand_in
