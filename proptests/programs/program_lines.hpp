// The parts of the text report, which the JUnit report shows too.
#pragma once

#include "programs/program_report.hpp"

namespace tile_verify {

std::string fault_title(const Fault& fault);  // "shared race in softmax"
std::string program_summary(const ProgramReport& report);

}  // namespace tile_verify
