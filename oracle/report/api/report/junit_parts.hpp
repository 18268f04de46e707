// What every JUnit report is made of.
#pragma once

#include <tile_verify/space.hpp>

#include <string>

namespace tile_verify {

struct JunitCounts {
  Index tests = 0;
  Index failures = 0;
  Index errors = 0;
  Index skipped = 0;
  double seconds = 0;
};

std::string junit_element(std::string_view tag, std::string_view message, std::string_view body);
std::string junit_case(std::string_view name, std::string_view backend, double seconds, std::string_view contents);
std::string junit_document(const JunitCounts& counts, std::string_view cases);

}  // namespace tile_verify
