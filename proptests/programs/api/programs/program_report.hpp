// What `run` found in a program: the verdict, for people and for programs.
#pragma once

#include "allow/allow_list.hpp"
#include "report/report.hpp"
#include "runtime/events.hpp"
#include "support/process.hpp"

namespace tile_verify {

struct ProgramReport {
  std::vector<std::string> words;
  std::string gpu;  // Such as "sm_80".
  Ending ending;
  bool interrupted = false;
  runtime::Tally events;  // Without the faults that are allowed.
  std::vector<AllowanceUse> allowances;
  double seconds = 0;

  // A fault outranks a gap. A gap outranks the program's own failure, which it is likely to have caused.
  RunStatus status() const;
  std::string reason() const;  // For that status. Empty for a pass.
};

std::string fault_text(const runtime::ProgramFault& found);
std::string gap_text(const runtime::Gap& gap);
std::string program_text(const ProgramReport& report);
std::string program_json(const ProgramReport& report);
std::string program_junit(const ProgramReport& report);

}  // namespace tile_verify
