#include "backends/entries.hpp"

#include "workload/user_workload.hpp"

#include <catch2/catch.hpp>

namespace tile_verify::backends {
namespace {

Bytes packed(const std::string& parameters, std::vector<Argument> arguments,
             CallConvention convention = CallConvention::Cuda) {
  const ptx::Module module(".version 8.0 .entry k(" + parameters + ") {}", "k.ptx");
  workload::Workload work;
  workload::add_launches(work, {.convention = convention, .arguments = std::move(arguments)}, std::array{BufferId{2}},
                         1);
  return parameters_of(work.launches[0], *module.function("k"), std::array<std::uint64_t, 3>{0x100, 0x200, 0x300});
}

constexpr ScalarArgument kByte{ScalarType::U8, 7};

TEST_CASE("each argument lies at its parameter's alignment") {
  CHECK(packed(".param .u8 a, .param .u64 b, .param .u64 c",
               {kByte, BufferArgument{BufferId{1}, 4}, OutputArgument{2}}) ==
        Bytes{7, 0, 0, 0, 0, 0, 0, 0, 4, 2, 0, 0, 0, 0, 0, 0, 2, 3, 0, 0, 0, 0, 0, 0});
}

TEST_CASE("a struct is laid out as C does") {
  const StructArgument inner{{ScalarArgument{ScalarType::I16, 0x102}, kByte}};
  const StructArgument outer{{kByte, inner, kByte}};
  CHECK(packed(".param .align 2 .b8 s[8]", {outer}) == Bytes{7, 0, 2, 1, 7, 0, 7, 0});
  CHECK(packed(".param .align 16 .b8 s[16]", {outer}).size() == 16);
  CHECK_THROWS_WITH(packed(".param .align 2 .b8 s[10]", {outer}),
                    "k: args[0] is a struct of 8 bytes, but the parameter is a struct of 10 bytes");
}

TEST_CASE("Triton's scratch pointers are null, and hide no missing scalar") {
  const std::string scratch = ".param .u64 .ptr .global .align 1 scratch";
  CHECK(packed(".param .u8 a, " + scratch, {kByte}, CallConvention::Triton) ==
        Bytes{7, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0});
  CHECK_THROWS_WITH(packed(".param .u8 a, " + scratch, {kByte}), Catch::Contains("takes 2 arguments"));
  CHECK_THROWS_WITH(packed(".param .u8 a, .param .u64 n, " + scratch, {kByte}, CallConvention::Triton),
                    Catch::Contains("takes 3 arguments"));
}

}  // namespace
}  // namespace tile_verify::backends
