#include <fmt/format.h>
#include <tile_verify/oracle.hpp>
#include <tile_verify/refusal.hpp>

#include "expect/compare.hpp"
#include "expect/compared_output.hpp"
#include "model/walk.hpp"

namespace tile_verify {
namespace {

bool is_expected_walk(const Case& c, std::span<const Visit> visits) {
  std::size_t next = 0;
  bool same = true;
  model::for_each_visit(c, [&](const Visit& visit) {
    same = same && next < visits.size() && visits[next] == visit;
    ++next;
  });
  return same && next == visits.size();
}

}  // namespace

std::string_view name_of(const Failure& failure) {
  switch (failure.kind) {
    case FailureKind::Launch: return "wrong launch";
    case FailureKind::Fault: return name_of(*failure.fault);
    case FailureKind::Trace: return "wrong walk";
    case FailureKind::Values: break;
  }
  return "wrong values";
}

std::optional<Failure> judge(const Case& c, const Observed& observed) {
  if (observed.trace && observed.trace->launch != model::launch_of(c)) return Failure{FailureKind::Launch};
  if (const Fault* fault = first_forbidden_fault(c.contract, observed.faults))
    return Failure{FailureKind::Fault, fault->kind};
  if (observed.trace && !is_expected_walk(c, observed.trace->visits)) return Failure{FailureKind::Trace};
  if (has_wrong_values(c, observed)) return Failure{FailureKind::Values};
  return std::nullopt;
}

}  // namespace tile_verify
