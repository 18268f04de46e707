#include "vector/plan.hpp"

#include <catch2/catch.hpp>

#include "formats/catalog.hpp"
#include "support.hpp"

using namespace tile_verify;

namespace {

// The operand's is the last.
const vectorised::DecodeStage& operand_stage(const vectorised::Plan& plan) {
  const vectorised::DecodeStage* found = nullptr;
  for (const vectorised::Stage& stage : plan.program.stages) {
    if (const auto* decode = std::get_if<vectorised::DecodeStage>(&stage.work)) found = decode;
  }
  return *found;
}

bool is_read_in_vectors(const vectorised::Fetch& fetch) { return fetch.method() != vectorised::FetchMethod::OneByOne; }

}  // namespace

TEST_CASE("every regular format is read in vectors, in full tiles") {
  for (const Format& format : all_formats()) {
    CAPTURE(format.name);
    const Case c = testing::format_case(format.name, 128, 4096);
    const auto is = [&](std::string_view start) { return format.name.starts_with(start); };
    REQUIRE(vectorised::can_plan(c) != (is("iq1") || is("iq2") || is("iq3") || is("tq1") || is("mxfp6")));
    if (!vectorised::can_plan(c)) continue;
    const vectorised::Plan plan(c);
    const vectorised::DecodeStage& operand = operand_stage(plan);
    CHECK(plan.tile.cells() >= 4096);
    CHECK(is_read_in_vectors(operand.codes));
    if (operand.high) CHECK(is_read_in_vectors(*operand.high));
  }
}

TEST_CASE("a block's scale is decoded once, and applied in the loop that converts its codes") {
  for (const char* format :
       {"q4_0", "q4_1", "q5_0", "q8_0", "iq4_nl", "gguf_mxfp4", "q4_k", "q6_k", "mxfp8", "nvfp4"}) {
    CAPTURE(format);
    const Case c = testing::format_case(format, 8, 4096);
    const vectorised::Plan plan(c);
    for (const vectorised::Stage& stage : plan.program.stages)
      CHECK((stage.result.grain >= 16 || &stage == &plan.program.stages.back()));
  }
}

TEST_CASE("a tile of a paged cache holds whole tokens") {
  for (const char* layout : {"vllm_nhd", "vllm_hnd", "vllm_old_k"}) {
    CAPTURE(layout);
    const Case c = testing::paged_case(layout, 100);
    const vectorised::Plan plan(c);
    CHECK(plan.tile.step_cells == Index{4} * 64);
    CHECK(plan.tile.steps >= 16);
    CHECK(is_read_in_vectors(operand_stage(plan).codes));
  }
}
