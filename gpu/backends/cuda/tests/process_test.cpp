#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>
#include <tile_verify/refusal.hpp>

#include <catch2/catch.hpp>
#include <csignal>
#include <thread>

#include "cuda/worker/driver.hpp"
#include "support.hpp"

namespace tile_verify::cuda::test {
namespace {

std::string why_unavailable(const Options& options) try {
  backend_with(options);
  return "it is available";
} catch (const BackendUnavailable& unavailable) {
  return unavailable.what();
}

TEST_CASE("without a driver or a GPU there is no backend, and a sentence says why") {
  const StandIn driver("no-gpu");
  CHECK_THAT(why_unavailable({.driver = "/nowhere/libcuda.so.1"}),
             Catch::StartsWith("this machine has no NVIDIA driver"));
  CHECK(why_unavailable({.driver = stand_in_library()}) == "the NVIDIA driver finds no GPU");
  CHECK_THAT(why_unavailable({.driver = "libm.so.6"}), Catch::StartsWith("the NVIDIA driver is too old"));
  CHECK_THAT(why_unavailable({.worker = "/nowhere/worker"}), Catch::Contains("cannot be started (/nowhere/worker"));
}

TEST_CASE("a time limit that is no positive number is bad input") {
  setenv("TILE_VERIFY_CUDA_SECONDS", "2.5", 1);
  CHECK(Options::from_environment().time_limit.count() == 2.5);
  for (const char* text : {"0", "-1", "soon", "3s", "nan"}) {
    setenv("TILE_VERIFY_CUDA_SECONDS", text, 1);
    CHECK_THROWS_AS(Options::from_environment(), BadInput);
  }
  unsetenv("TILE_VERIFY_CUDA_SECONDS");
}

TEST_CASE("the worker is out of the terminal's reach, outlives the thread that began it, and ends with its backend") {
  const StandIn driver;
  std::unique_ptr<Backend> backend;
  std::thread([&] { backend = driver.backend(); }).join();
  CHECK(passes(driver.copy_case(), backend->run(driver.copy_case(), {})));
  REQUIRE(driver.workers().size() == 1);
  const int worker = *driver.workers().begin();
  CHECK(getsid(worker) == worker);
  backend.reset();
  CHECK(getsid(worker) == -1);
}

TEST_CASE("a worker that is killed costs one case, which is not run") {
  const StandIn driver;
  const auto backend = driver.backend();
  const Case c = driver.copy_case();
  kill(*driver.workers().begin(), SIGKILL);
  CHECK_THAT(reason_in(backend->run(c, {})), Catch::Contains("ended without an answer"));
  CHECK(passes(c, backend->run(c, {})));
}

TEST_CASE("a hanging worker does not outlive a parent that is killed") {
  const StandIn driver;
  const Case endless = driver.copy_case(kEndlessLoop);
  prctl(PR_SET_CHILD_SUBREAPER, 1);  // So that the orphan is ours to wait for.
  const pid_t parent = fork();
  if (parent == 0) {
    driver.backend()->run(endless, {});
    _exit(0);
  }
  for (int tries = 0; tries < 3000 && driver.calls("cuCtxSynchronize") == 0; ++tries) usleep(10'000);
  kill(parent, SIGKILL);
  waitpid(parent, nullptr, 0);
  REQUIRE(driver.calls("cuCtxSynchronize") == 1);
  const int worker = *driver.workers().begin();
  bool ended = false;
  for (int tries = 0; tries < 3000 && !ended; ++tries, usleep(10'000)) ended = waitpid(worker, nullptr, WNOHANG) > 0;
  if (!ended) kill(worker, SIGKILL);
  CHECK(ended);
}

#ifdef DRIVER_STUB
TEST_CASE("the toolkit's stub is no driver, and has each function that the worker calls under the same name") {
  CHECK_THROWS_WITH(Driver(DRIVER_STUB), Catch::Contains("the CUDA Toolkit's stub"));
  const StandIn driver;
  driver.backend()->run(driver.copy_case(), {});
  const DriverLibrary stub(DRIVER_STUB);
  REQUIRE(driver.functions_called().size() > 15);
  for (const std::string& function : driver.functions_called()) CHECK_NOTHROW(stub.symbol(function.c_str()));
}
#endif

}  // namespace
}  // namespace tile_verify::cuda::test
