// Runs specimens on a backend.
#pragma once

#include "campaign/subject.hpp"

namespace tile_verify {

class BackendRunner : public Runner {
 public:
  explicit BackendRunner(const Backend& backend) : backend_(backend) {}

  std::string_view name() const override { return backend_.name(); }
  std::size_t batch_size() const override { return backend_.batch_size(); }
  std::vector<Outcome> run(std::span<const Specimen* const> specimens) const override;
  const Backend* backend() const override { return &backend_; }

 private:
  const Backend& backend_;
};

}  // namespace tile_verify
