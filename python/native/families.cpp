// A description's cases, with the caller making each free choice, so that Hypothesis can shrink them.
#include <nanobind/stl/filesystem.h>
#include <nanobind/stl/map.h>
#include <nanobind/stl/optional.h>
#include <nanobind/stl/shared_ptr.h>
#include <nanobind/stl/string.h>
#include <nanobind/stl/vector.h>

#include <set>

#include "bindings.hpp"
#include "campaign/reads.hpp"
#include "campaign/sources.hpp"
#include "families/drawing.hpp"
#include "families/other_files.hpp"
#include "files/case_reader.hpp"
#include "probes/consumers.hpp"
#include "quantizers/quantizers.hpp"

namespace tile_verify::python {
namespace {

struct Drawn {
  std::shared_ptr<const Specimen> specimen;
  family::Integers variables;
  std::string text;  // "batch=2, lens=[3, 17]"
};

std::shared_ptr<const Specimen> read_specimen(Case c) {
  return Reads(std::make_shared<CaseFile>(std::move(c))).draw(0, 0);
}

// `choose(last, favoured)` gives a step from 0 to `last`. The favoured ones are a sample of the generator's own.
family::Picker picker_of(const nb::callable& choose) {
  constexpr int kSamples = 24;
  return [&choose](const family::Pick& pick, std::span<const Index> landmarks) {
    const family::Domain& domain = pick.domain;
    Choices choices(0, 0);
    std::set<Index> favoured;
    for (int i = 0; domain.has_edges && i < kSamples; ++i)
      favoured.insert((family::draw_from(domain, landmarks, choices) - domain.least) / domain.step);
    const auto step = nb::cast<Index>(choose(domain.steps(), std::vector(favoured.begin(), favoured.end())));
    return domain.least + std::clamp<Index>(step, 0, domain.steps()) * domain.step;
  };
}

class Description {
 public:
  explicit Description(Document document) {
    const Node root(document);
    if (probes::is_consumer(root)) {
      consumers_.emplace(std::move(document));
    } else if (quantizers::is_quantizer(root)) {
      quantizers_.emplace(std::move(document));
    } else if (family_mark(root)) {
      family::require_drawable(reads_.emplace(std::move(document)));
    } else {
      only_ = read_specimen(read_valid_case(document));
    }
  }

  bool is_one_case() const {
    return only_ || (consumers_ ? consumers_->is_one_case() : family::is_one_case(variables()));
  }
  std::size_t recipes() const { return consumers_ ? consumers_->recipes().size() : 1; }

  // None where the choices break a precondition.
  std::optional<Drawn> draw(const nb::callable& choose, std::uint64_t seed, bool plain, std::size_t recipe) const {
    if (only_) return Drawn{only_};
    std::optional<family::Member> member = variables().make(picker_of(choose), {seed, plain, plain});
    if (!member) return std::nullopt;
    family::Scope scope(variables().declarations(), family::replaying(member->draw.picks));
    scope.resolve();
    Drawn drawn{nullptr, family::integers_in(scope, variables().declarations()), member->variables};
    if (consumers_) {
      const probes::Recipe chosen = consumers_->recipes().at(recipe);
      drawn.specimen = std::make_shared<probes::ProbeCase>(*consumers_, probes::ProbeDraw{*member, chosen});
      if (consumers_->has_probes())
        drawn.text +=
            (drawn.text.empty() ? "probe=" : ", probe=") + std::string(probes::kProbeNames[std::size_t(chosen.kind)]);
    } else {
      drawn.specimen = quantizers_ ? quantizers_->make(*member) : read_specimen(member->made);
    }
    return drawn;
  }

 private:
  const family::Template& variables() const {
    if (consumers_) return consumers_->variables();
    return quantizers_ ? quantizers_->variables() : reads_.value();
  }

  std::shared_ptr<const Specimen> only_;  // One of these four.
  std::optional<quantizers::Quantizers> quantizers_;
  std::optional<family::Template> reads_;
  std::optional<probes::ConsumerFamily> consumers_;
};

}  // namespace

void bind_families(nb::module_& module) {
  nb::class_<Drawn>(module, "Drawn")
      .def_ro("specimen", &Drawn::specimen)
      .def_ro("variables", &Drawn::variables)
      .def_ro("text", &Drawn::text);
  nb::class_<Description>(module, "Description")
      .def_static("load", [](const std::filesystem::path& file) { return new Description(Document::load(file)); })
      .def_static("parse", [](const std::string& text) { return new Description(Document::parse(text, ".")); })
      .def_prop_ro("is_one_case", &Description::is_one_case)
      .def_prop_ro("recipes", &Description::recipes)
      .def("draw", &Description::draw);
}

}  // namespace tile_verify::python
