// The GPU source, run on the host, against the model.
#include <rapidcheck/catch.h>
#include <catch2/catch.hpp>
#include <tile_verify/catch.hpp>
#include <tile_verify/host_backend.hpp>
#include <tile_verify/rapidcheck.hpp>
#include <tile_verify/validate.hpp>

#include "campaign/backend_runner.hpp"
#include "campaign/campaign.hpp"
#include "campaign/default_cases.hpp"
#include "campaign/reads.hpp"
#include "campaign/sources.hpp"
#include "expect/compare.hpp"
#include "formats/catalog.hpp"
#include "model/output.hpp"
#include "model/walk.hpp"

using namespace tile_verify;

namespace {

Observed run_on_host(const Case& c) { return std::get<Observed>(host_backend()->run(c, {})); }

bool gives(const Case& c, const Bytes& expected) {
  const Observed observed = run_on_host(c);
  return observed.faults.empty() && wrong_elements(c, expected, observed.output).empty();
}

}  // namespace

TEST_CASE("the GPU equals the model") {
  rc::prop("in values and in its walk", [](const Case& c) {
    RC_ASSERT(gives(c, model::output_of(c)));
    RC_ASSERT(run_on_host(c).trace == model::trace_of(c));
  });
}

TEST_CASE("levels and read options never change a value on the GPU") {
  rc::prop("against the default walk, a value at a time", [](const Case& c) {
    RC_PRE(model::visits_every_cell_once(c));
    Case plain = c;
    plain.levels = default_levels(c.space);
    plain.read = {};
    RC_ASSERT(gives(c, run_on_host(plain).output));
  });
}

TEST_CASE("every code of every type of 16 bits or fewer decodes as in the model") {
  Bytes every_word;
  for (unsigned word = 0; word < 0x10000; ++word)
    every_word.insert(every_word.end(), {static_cast<std::uint8_t>(word), static_cast<std::uint8_t>(word >> 8)});
  for (Type type : all_types()) {
    if (bits_of(type) > 16) continue;
    // The first 256 words hold every byte.
    const Index cells = bits_of(type) == 16 ? 0x10000 : 4096 / bits_of(type);
    for (OutputType output : {OutputType::F32, OutputType::F16, OutputType::BF16}) {
      Case c = CaseBuilder({{"code", cells}}).buffer("codes", every_word).operand("codes", type).output(output).build();
      const Bytes expected = model::output_of(c);
      CAPTURE(name_of(type), output);
      CHECK(expected_output(c) == expected);
      for (Index width : {1, 8}) {
        c.read.width = width;
        CHECK(gives(c, expected));
      }
    }
  }
}

TEST_CASE("every named format decodes on the GPU as in the model") {
  for (const Format& format : all_formats()) {
    Case c{.space = {{{"row", 64}, {"column", 512}}}};
    const auto add_random = [&](std::string_view name) {
      return c.add_buffer({std::string(name), RandomBytes{c.buffers.size(), 1 << 17}});
    };
    NamedFormat named{.name = std::string(format.name), .buffer = add_random("codes")};
    for (std::string_view part : format.parts) {
      if (!is_optional_part(part)) add_random(part);
    }
    if (std::ranges::count(format.options, "group") > 0) named.group = 32;
    if (format.name == "gptq") named.bits = 3;
    if (format.name.starts_with("gptq")) {
      const Bytes groups{1, 0, 0, 0, 0, 0, 0, 0, 9, 9, 9, 9};  // The third is wild.
      named.parts["g_idx"] = c.add_buffer({"g_idx", FilledBytes{groups, 256}});
    }
    apply_format(c, named);
    c.levels = {{.scope = Scope::Cube, .cuts = {{.axis = AxisId{1}, .tile = 100}}}};
    c.operand.window = {{.axis = AxisId{1}, .origin = Index{3}, .boundary = Boundary::Clamp}};
    validate(c);
    CAPTURE(format.name);
    CHECK(gives(c, model::output_of(c)));
  }
}

TEST_CASE("the campaign of bulk copies passes") {
  const auto host = host_backend();
  const RunReport run =
      run_campaign(Reads(std::make_shared<GeneratedCases>(bulk_case)), BackendRunner(*host), {.cases = 1000});
  CHECK_THAT(verdict_of(run), Passes());
  CHECK(run.passed == 1000);
}

TEST_CASE("the default campaign runs every case, passes, and reaches every feature") {
  const auto host = host_backend();
  const Reads generated(std::make_shared<GeneratedCases>(default_case));
  const RunReport run = run_campaign(generated, BackendRunner(*host), {.cases = 10000, .coverage = true});
  CHECK_THAT(verdict_of(run), Passes());
  CHECK(run.passed == 10000);
  REQUIRE_FALSE(run.coverage.empty());
  for (const FeatureGroup& group : run.coverage) CHECK(group.missed == std::vector<std::string>{});
  CHECK_FALSE(run_campaign(generated, BackendRunner(*host), {.cases = 3, .coverage = true}).coverage[0].missed.empty());
}
