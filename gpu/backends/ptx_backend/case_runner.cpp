#include "ptx_backend/case_runner.hpp"

#include "case_launch.hpp"
#include "compile/arguments.hpp"

namespace tile_verify::ptx {
namespace {

// Beyond the default limit, for each cell of a block's share: a grid-stride loop may be long.
constexpr std::uint64_t kStepsACell = 256;

}  // namespace

CaseRun CaseRunner::run(const Case& c, const RunOptions& options) const {
  try {
    return c.kernel ? run_users(c, options) : run_built_in(c, options);
  } catch (const Unsupported& unsupported) {
    return {NotRun{unsupported.what()}};
  } catch (const BackendUnavailable& unavailable) {
    return {NotRun{unavailable.what()}};
  }
}

CaseRun CaseRunner::run_users(const Case& c, const RunOptions& options) const {
  const UserKernel& given = *c.kernel;
  const auto module = modules_.of(given);
  const auto kernel =
      users_.get({module, given.entry}, [&] { return std::make_shared<const Kernel>(module, given.entry); });
  const Function& entry = *kernel->program.entry;
  const Shape shape = compile::shape_of(given, entry);
  CaseLaunch memory(c);
  Bytes parameters = compile::parameters_of(given, entry, memory.buffers(), memory.output());
  const std::uint64_t step_limit = kDefaultStepLimit + kStepsACell * c.space.cells() / volume_of(shape.grid);
  return std::move(memory).run(kernel->program, shape, std::move(parameters), step_limit, options);
}

}  // namespace tile_verify::ptx
