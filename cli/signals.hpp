// How the program ends when something else decides that it must: it leaves no half-written file, and never exits with
// 1, which would say that a kernel is wrong.
#pragma once

#include <functional>
#include <string>
#include <thread>

#include "commands.hpp"

namespace tile_verify::cli {

// Runs a command. A signal that ends it first removes unfinished files, and a library's exit() is no verdict.
Exit guarding_the_end(const std::function<Exit()>& command);

// From now on, the first SIGINT, SIGTERM, SIGHUP or SIGPIPE only makes interrupted() true, so that reports are still
// written. A later one ends the program.
void catch_interrupts();
bool interrupted();

// Catches them too. If the work then goes on for a second, or if a library calls exit(), `wind_up` is called while the
// work is still running, and the program ends with what it returns.
class OrderlyEnd {
 public:
  using WindUp = std::function<Exit(const std::string& why)>;

  explicit OrderlyEnd(WindUp wind_up);
  OrderlyEnd(const OrderlyEnd&) = delete;
  OrderlyEnd& operator=(const OrderlyEnd&) = delete;
  ~OrderlyEnd();

 private:
  WindUp wind_up_;
  std::thread watchdog_;
};

}  // namespace tile_verify::cli
