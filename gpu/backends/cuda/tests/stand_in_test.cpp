// The stand-in proves something about the backend only as far as it refuses what a driver does.
#include <catch2/catch.hpp>
#include <future>

#include "cuda/worker/driver.hpp"
#include "support.hpp"

namespace tile_verify::cuda::test {
namespace {

constexpr const char* kStoreSeven = R"(.version 8.0
  .target sm_80
  .address_size 64
  .entry store(.param .u64 to) { .reg .u64 %to; ld.param.u64 %to, [to]; st.global.u32 [%to], 7; })";

void check_mappings(const Driver& driver) {
  const std::uint64_t granule = driver.facts().granule_bytes;
  const CUmemAllocationProp memory = driver.device_memory();
  CUmemGenericAllocationHandle handle = 0;
  CUdeviceptr range = 0;
  CHECK(driver.create_granule.attempt(&handle, 4096, &memory, 0) == CUDA_ERROR_INVALID_VALUE);
  driver.create_granule(&handle, granule, &memory, 0);
  driver.reserve_addresses(&range, 2 * granule, granule, 0, 0);
  CHECK(driver.map.attempt(range + 4096, granule, 0, handle, 0) == CUDA_ERROR_INVALID_VALUE);
  CHECK(driver.map.attempt(range + 2 * granule, granule, 0, handle, 0) == CUDA_ERROR_INVALID_VALUE);
  driver.map(range, granule, 0, handle, 0);
  CHECK(driver.map.attempt(range, granule, 0, handle, 0) == CUDA_ERROR_INVALID_VALUE);
  CHECK(driver.upload.attempt(range, &handle, 4, nullptr) == CUDA_ERROR_INVALID_VALUE);  // No access was set.
  CHECK(driver.unmap.attempt(range, granule / 2) == CUDA_ERROR_INVALID_VALUE);
  CHECK(driver.free_addresses.attempt(range, granule) == CUDA_ERROR_INVALID_VALUE);
}

// One test, since a process has one driver and the last step ruins it.
TEST_CASE("the stand-in refuses what a driver refuses") {
  const DriverLibrary library(stand_in_library());
  CUdeviceptr word = 0;
  CHECK(DriverCall<decltype(cuMemAlloc_v2)>(library, "cuMemAlloc_v2").attempt(&word, 4) == CUDA_ERROR_NOT_INITIALIZED);
  const Driver driver(stand_in_library());
  CHECK(std::async(std::launch::async, [&] { return driver.allocate.attempt(&word, 4); }).get() ==
        CUDA_ERROR_INVALID_CONTEXT);
  CHECK(driver.allocate.attempt(&word, 0) == CUDA_ERROR_INVALID_VALUE);
  check_mappings(driver);

  driver.allocate(&word, 4);
  void* pinned = nullptr;
  driver.allocate_pinned(&pinned, 8, 0);
  int& result = *static_cast<int*>(pinned) = 0;
  CHECK(driver.download.attempt(pinned, word, 8, nullptr) == CUDA_ERROR_INVALID_VALUE);

  CUfunction kernel = driver.kernel_of(driver.load_module(kStoreSeven), "store");
  const auto launch = [&](CUdeviceptr to, unsigned grid_y, unsigned block_x) {
    void* argument = &to;
    return driver.launch.attempt(kernel, 1, grid_y, 1, block_x, 1, 1, 0, nullptr, &argument, nullptr);
  };
  CHECK(launch(word, 0, 1) == CUDA_ERROR_INVALID_VALUE);
  CHECK(launch(word, 65536, 1) == CUDA_ERROR_INVALID_VALUE);
  CHECK(launch(word, 1, 1025) == CUDA_ERROR_INVALID_VALUE);
  CHECK(launch(word, 1, 1) == CUDA_SUCCESS);
  driver.download(pinned, word, 4, nullptr);
  CHECK(result == 0);
  driver.synchronize();
  CHECK(result == 7);

  CHECK(launch(word + 4, 1, 1) == CUDA_SUCCESS);
  CHECK(driver.synchronize.attempt() == CUDA_ERROR_ILLEGAL_ADDRESS);
  CHECK(driver.allocate.attempt(&word, 4) == CUDA_ERROR_ILLEGAL_ADDRESS);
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
