#include "report/report.hpp"

#include <catch2/catch.hpp>

using namespace tile_verify;
using Catch::Contains;

TEST_CASE("a name stays text in every report") {
  const std::string name = "<a href=\"x\">&\x01\xff";
  const CheckReport report{
      .runs = {{.name = name, .failure = FailureReport{.kind = "wrong values", .diagnosis = {{{"", name}}}}}}};
  CHECK_THAT(junit_report(report),
             Contains("name=\"&#60;a href=&#34;x&#34;&#62;&#38;\\x01\\xff\"") && !Contains("<a ") && !Contains("\x01"));
  CHECK_THAT(json_report(report), Contains("<a href=\\\"x\\\">&\\\\x01") && !Contains("\xff"));
  CHECK_THAT(run_text(report.runs[0]), !Contains("\x01"));
}

TEST_CASE("nothing checked, or an interruption, is no pass") {
  const RunReport passed{.passed = 1};
  CHECK(CheckReport{.runs = {passed}}.status() == RunStatus::Passed);
  CHECK(CheckReport{}.status() == RunStatus::NoVerdict);
  CHECK(CheckReport{.runs = {passed, RunReport{}}}.status() == RunStatus::NoVerdict);
  const CheckReport interrupted{.runs = {passed}, .interrupted = true};
  CHECK(interrupted.status() == RunStatus::NoVerdict);
  CHECK_THAT(junit_report(interrupted), Contains("errors=\"1\""));
}

TEST_CASE("a wrong kernel outranks a refused file") {
  CHECK(CheckReport{.runs = {{.refusal = "x"}, {.failure = FailureReport{}}}}.status() == RunStatus::Failed);
}

TEST_CASE("a JUnit suite has the time of all its runs") {
  CHECK_THAT(junit_report({.runs = {{.seconds = 1}, {.seconds = 0.25}}}), Contains(R"(skipped="0" time="1.250">)"));
}
