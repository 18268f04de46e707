// What a kernel sees of the GPU when it runs on the host. Every access is checked, and a bad one is a fault.
#pragma once

#include "fiber.hpp"
#include "kernels/built_in_launch.hpp"
#include "shared_memory.hpp"

#include <array>
#include <bit>
#include <cstring>

namespace tile_verify::host {

class Machine {
 public:
  // The case and the launch must outlive it.
  Machine(const Case& c, const BuiltInLaunch& launch);

  // Each runs `body` as every thread of the launch, until one of them traps or takes too many steps.
  // The first runs a thread to its end before it starts the next, and runs only those that `takes_part` in a cube.
  void run_in_turn(const std::function<bool()>& takes_part, const std::function<void()>& body);
  void run_with_barriers(const std::function<void()>& body);

  Observed finish(bool count_loads) &&;

  // The rest is for the running thread.

  const device::Thread& thread() const { return faults_.thread; }

  Machine& sink() { return *this; }

  void step() {
    if (--steps_left_ < 0) [[unlikely]]
      exceed_step_limit();
  }

  // A load that faults gives 0.
  template <class T>
  T load(int buffer, std::uint64_t byte, Where where = Where::current()) {
    T value;
    load_bytes(buffer, byte, &value, sizeof(T), where);
    return value;
  }

  template <class T>
  void store(std::uint64_t byte, const T& value, Where where = Where::current()) {
    if (!faults_.allows(FaultKind::StrayWrite, "output", output_.size(), byte, sizeof(T), where)) return;
    if (std::memcmp(&output_[byte], kUnwritten.data(), sizeof(T)) != 0) check_rewrite(byte, bytes_of(value), where);
    std::memcpy(&output_[byte], &value, sizeof(T));
  }

  std::uint32_t trace_capacity() const { return trace_capacity_; }
  std::uint32_t count_leaf() { return trace_[0]++; }
  void store_trace(std::uint32_t word, std::uint32_t value, Where where = Where::current()) {
    if (faults_.allows(FaultKind::StrayWrite, "trace", trace_bytes_, std::uint64_t{4} * word, 4, where))
      trace_[word] = value;
  }

  template <class T>
  T load_shared(int byte, Where where = Where::current()) {
    T value{};
    shared_.load(place_, byte, {reinterpret_cast<std::uint8_t*>(&value), sizeof(T)}, where);
    return value;
  }

  template <class T>
  void store_shared(int byte, const T& value, Where where = Where::current()) {
    shared_.store(place_, byte, bytes_of(value), where);
  }

  void copy_async(int shared_byte, int buffer, std::uint64_t byte, int bytes, Where where = Where::current());
  void commit_copies() { shared_.commit(place_); }
  void await_all_but_last_commit() { shared_.await_all_but(place_, 1); }
  void init_mbarrier(int mbarrier, int arrivals) { shared_.init_mbarrier(mbarrier, arrivals); }
  void copy_bulk(int shared_byte, int buffer, std::uint64_t byte, int bytes, int mbarrier,
                 Where where = Where::current());
  void arrive(int mbarrier) { shared_.arrive(mbarrier); }
  void await_phase(int mbarrier, unsigned parity);
  void barrier() { barrier_any(false); }
  bool barrier_any(bool vote);

 private:
  struct Input {
    const Buffer* buffer;
    std::uint64_t size;
    const std::uint8_t* bytes;  // Null where they are made as they are read.
    Bytes copy;
    std::array<Index, 5> loads;  // Of 1, 2, 4, 8 and 16 bytes.
  };

  static constexpr auto kUnwritten = [] {
    std::array<std::uint8_t, 16> bytes{};
    bytes.fill(kUnwrittenByte);
    return bytes;
  }();

  template <class T>
  static std::span<const std::uint8_t> bytes_of(const T& value) {
    return {reinterpret_cast<const std::uint8_t*>(&value), sizeof(T)};
  }

  [[gnu::always_inline]] void load_bytes(int buffer, std::uint64_t byte, void* into, std::size_t bytes, Where where) {
    device::detail::trap_unless(static_cast<std::size_t>(buffer) < inputs_.size(),
                                "a load from a buffer that is not there");
    Input& input = inputs_[static_cast<std::size_t>(buffer)];
    ++input.loads[static_cast<std::size_t>(std::countr_zero(bytes))];
    if (input.bytes != nullptr && byte < input.size && bytes <= input.size - byte && (byte & (bytes - 1)) == 0)
        [[likely]] {
      std::memcpy(into, input.bytes + byte, bytes);
    } else {
      load_slowly(input, byte, {static_cast<std::uint8_t*>(into), bytes}, where);
    }
  }

  void load_slowly(const Input& input, std::uint64_t byte, std::span<std::uint8_t> into, Where where);
  void check_rewrite(std::uint64_t byte, std::span<const std::uint8_t> bytes, Where where);
  [[noreturn]] void exceed_step_limit();

  void for_each_cube(const std::function<void()>& run_cube);
  void run_cube_with_barriers(const std::function<void()>& body);
  void become(int place);
  int threads_in_cube() const { return static_cast<int>(launch_.shape().planes * launch_.shape().plane_width); }

  const BuiltInLaunch& launch_;
  Faults faults_;
  std::vector<Input> inputs_;
  Bytes output_;
  std::size_t element_bytes_;
  std::uint32_t trace_capacity_;
  std::uint64_t trace_bytes_;
  std::unique_ptr<std::uint32_t[]> trace_;
  SharedMemory shared_{faults_};
  Index step_limit_;  // For one thread.
  Index steps_left_ = 0;
  int place_ = 0;  // Of the running thread in its cube.
  Fiber* fiber_ = nullptr;
  bool votes_ = false;
  bool last_votes_ = false;
};

}  // namespace tile_verify::host
