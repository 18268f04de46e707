#include "fiber.hpp"

#include <boost/context/protected_fixedsize_stack.hpp>

#include <utility>

// AddressSanitizer must be told of every switch of stacks. Boost's own fibers tell it only in their ucontext form,
// which makes a system call for each. Without the sanitizer these are null.
extern "C" {
[[gnu::weak]] void __sanitizer_start_switch_fiber(void** saved, const void* bottom, std::size_t size);
[[gnu::weak]] void __sanitizer_finish_switch_fiber(void* saved, const void** old_bottom, std::size_t* old_size);
[[gnu::weak]] void __asan_unpoison_memory_region(const volatile void* start, std::size_t size);
}

namespace tile_verify::host {
namespace {

namespace context = boost::context;

constexpr std::size_t kStackBytes = std::size_t{128} << 10;

void leave_stack(void** saved, const void* bottom, std::size_t size) {
  if (__sanitizer_start_switch_fiber != nullptr) __sanitizer_start_switch_fiber(saved, bottom, size);
}

void enter_stack(void* saved, const void** old_bottom, std::size_t* old_size) {
  if (__sanitizer_finish_switch_fiber != nullptr) __sanitizer_finish_switch_fiber(saved, old_bottom, old_size);
}

const char* bottom_of(const context::stack_context& stack) { return static_cast<const char*>(stack.sp) - stack.size; }

}  // namespace

Fiber::Fiber(std::size_t number) : stack_(context::protected_fixedsize_stack(kStackBytes).allocate()) {
  const std::size_t stagger = number % 64 * 64;
  other_side_ =
      context::detail::make_fcontext(static_cast<char*>(stack_.sp) - stagger, stack_.size - stagger, run_jobs);
}

Fiber::~Fiber() {
  if (__asan_unpoison_memory_region != nullptr) __asan_unpoison_memory_region(bottom_of(stack_), stack_.size);
  context::protected_fixedsize_stack(kStackBytes).deallocate(stack_);
}

void Fiber::run_jobs(context::detail::transfer_t from) {
  Fiber& fiber = *static_cast<Fiber*>(from.data);
  fiber.other_side_ = from.fctx;
  enter_stack(nullptr, &fiber.caller_stack_, &fiber.caller_stack_size_);
  for (;;) {
    try {
      (*fiber.job_)();
    } catch (...) {
      if (!fiber.is_cancelled_) fiber.thrown_ = std::current_exception();
    }
    fiber.job_ = nullptr;
    fiber.switch_to_caller();
  }
}

void Fiber::switch_to_caller() {
  void* saved = nullptr;
  leave_stack(&saved, caller_stack_, caller_stack_size_);
  other_side_ = context::detail::jump_fcontext(other_side_, nullptr).fctx;
  enter_stack(saved, &caller_stack_, &caller_stack_size_);
}

void Fiber::start(const std::function<void()>& job) {
  job_ = &job;
  is_cancelled_ = false;
  resume();
}

void Fiber::resume() {
  void* saved = nullptr;
  leave_stack(&saved, bottom_of(stack_), stack_.size);
  other_side_ = context::detail::jump_fcontext(other_side_, this).fctx;
  enter_stack(saved, nullptr, nullptr);
  if (thrown_) std::rethrow_exception(std::exchange(thrown_, nullptr));
}

void Fiber::cancel() {
  is_cancelled_ = true;
  if (is_suspended()) resume();
}

void Fiber::suspend() {
  switch_to_caller();
  if (is_cancelled_) throw Cancelled{};
}

}  // namespace tile_verify::host
