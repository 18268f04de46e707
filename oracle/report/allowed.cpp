#include "report/allowed.hpp"

#include <fmt/format.h>

#include "files/allowances.hpp"
#include "support/escape.hpp"
#include "support/text.hpp"

namespace tile_verify {

std::string allowances_text(std::span<const AllowanceUse> uses) {
  std::string text;
  for (const auto& [entry, faults] : uses) {
    std::string which(name_of(entry.kind));
    if (!entry.kernel.empty()) which += " in " + entry.kernel;
    if (!entry.source.empty()) which += " at " + entry.source;
    text += printable(faults > 0 ? fmt::format("ALLOWED  {}   {}   {}", which, count_text(faults, "time"), entry.reason)
                                 : fmt::format("UNUSED  {}   this allowance matched nothing", which));
    text += '\n';
  }
  return text;
}

JsonText allowances_json(std::span<const AllowanceUse> uses) {
  JsonText json = JsonText::list();
  for (const auto& [entry, faults] : uses) json.add(allowance_json(entry).add("faults", faults));
  return json;
}

}  // namespace tile_verify
