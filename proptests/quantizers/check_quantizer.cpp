// The entry points for a test in C++.
#include <tile_verify/quantizer.hpp>

#include "campaign/callback_check.hpp"
#include "quantizers/quantizers.hpp"

namespace tile_verify {
namespace {

class LaunchedCase : public QuantizerRun {
 public:
  explicit LaunchedCase(const quantizers::QuantizerCase& specimen) : specimen_(specimen) {
    for (BufferId id : specimen.quantizer().outputs) {
      const Buffer& initial = outputs_.emplace_back(specimen.quantizer().source.buffer(id));
      observed_.pieces.push_back({{0, initial.read_all()}});
    }
  }

  Index operator[](std::string_view variable) const override {
    return family::integer_named(specimen_.variables(), variable);
  }
  std::span<std::uint8_t> output(std::string_view name) override {
    return observed_.pieces[static_cast<std::size_t>(&family::buffer_named(outputs_, name) - outputs_.data())][0].bytes;
  }
  Observed observed() && { return std::move(observed_); }

 private:
  const Buffer& buffer_named(std::string_view name) const override {
    return family::buffer_named(specimen_.quantizer().source.buffers, name);
  }

  const quantizers::QuantizerCase& specimen_;
  std::vector<Buffer> outputs_;
  Observed observed_;
};

class QuantizerRunner : public Runner {
 public:
  explicit QuantizerRunner(const QuantizerLaunch& launch) : launch_(launch) {}

  std::string_view name() const override { return "callback"; }
  std::vector<Outcome> run(std::span<const Specimen* const> specimens) const override {
    std::vector<Outcome> outcomes;
    for (const Specimen* specimen : specimens) {
      LaunchedCase launched(dynamic_cast<const quantizers::QuantizerCase&>(*specimen));
      launch_(launched);
      outcomes.emplace_back(std::move(launched).observed());
    }
    return outcomes;
  }

 private:
  const QuantizerLaunch& launch_;
};

}  // namespace

Verdict check_quantizer(const std::filesystem::path& file, const QuantizerLaunch& launch,
                        const QuantizerOptions& options) {
  return check_by_callback<quantizers::Quantizers>("quantizer", Document::load(file), QuantizerRunner(launch), options);
}

Verdict check_quantizer_text(std::string_view text, const QuantizerLaunch& launch, const QuantizerOptions& options) {
  return check_by_callback<quantizers::Quantizers>("quantizer", Document::parse(text, "."), QuantizerRunner(launch),
                                                   options);
}

}  // namespace tile_verify
