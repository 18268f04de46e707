// The device library takes other ways where a plan is a constant, and the built-in kernels have only four of those.
#include <fmt/ranges.h>
#include <catch2/catch.hpp>
#include <tile_verify/diagnosis.hpp>
#include <tile_verify/generate.hpp>
#include <tile_verify/lower.hpp>
#include <tile_verify/oracle.hpp>
#include <tile_verify/ptx_backend.hpp>

#include "backends/case_backend.hpp"
#include "report/report.hpp"
#include "support/files.hpp"

using namespace tile_verify;

namespace {

void check_as_a_constant_plan(Index index) {
  const Case c = generate_case(1, index);
  const LoweredCase lowered = lower(c);
  const testing::ScratchFolder folder;
  const std::span bytes(reinterpret_cast<const std::uint8_t*>(&lowered.plan), sizeof lowered.plan);
  folder.write("plan.inc", fmt::format("{}", fmt::join(bytes, ",")));

  // The built-in kernel's launch, with another kernel in its place.
  const std::unique_ptr<Backend> ptx = ptx_backend();
  const auto& backend = dynamic_cast<const backends::CaseBackend&>(*ptx);
  auto [made, observe] = std::get<backends::PreparedCase>(backend.prepare(c, {}));
  workload::Launch& launch = made.workload.launches.at(0);
  launch.entry = "constant_plan";
  launch.code = workload::KernelFile{.path = testing::source_path("proptests/tests/constant_plan.cu"),
                                     .flags = {"-std=c++20"},
                                     .include_folders = {folder.path(), testing::source_path("gpu/device/include"),
                                                         testing::source_path("gpu/kernels/api")}};
  workload::Result result = std::move(backend.run_workloads({&made.workload, 1}).at(0));
  if (const auto* not_run = std::get_if<NotRun>(&result)) FAIL(not_run->reason);
  const Observed observed = observe(made.workload, std::get<workload::Ran>(std::move(result)));
  INFO("case " << index << " of seed 1\n" << lines_text(diagnose(c, observed).lines));
  CHECK_FALSE(judge(c, observed));
}

}  // namespace

TEST_CASE("a generated case is right as a constant plan") { check_as_a_constant_plan(0); }

TEST_CASE("many generated cases are right as constant plans", "[.deep]") {
  check_as_a_constant_plan(GENERATE(range(1, 61)));
}
