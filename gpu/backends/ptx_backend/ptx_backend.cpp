#include <tile_verify/ptx_backend.hpp>

#include "ptx_backend/case_runner.hpp"

namespace tile_verify {
namespace {

class PtxBackend final : public Backend {
 public:
  std::string_view name() const override { return "ptx"; }
  Outcome run(const Case& c, const RunOptions& options) const override { return runner_.run(c, options).outcome; }

 private:
  ptx::CaseRunner runner_;
};

}  // namespace

std::unique_ptr<Backend> ptx_backend() { return std::make_unique<PtxBackend>(); }

}  // namespace tile_verify
