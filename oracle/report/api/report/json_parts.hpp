// What every JSON report is made of.
#pragma once

#include "files/json_text.hpp"
#include "report/report.hpp"

namespace tile_verify {

// A file or a tensor may have a name that is not UTF-8, and JSON must be.
JsonText json_string(std::string_view text);
JsonText string_or_null(const std::string& text);
JsonText json_strings(const std::vector<std::string>& strings);
JsonText json_status(RunStatus status);

}  // namespace tile_verify
