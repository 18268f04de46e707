#include "subjects/open.hpp"

#include <fmt/format.h>

#include "campaign/reads.hpp"
#include "campaign/sources.hpp"
#include "families/family.hpp"
#include "files/case_reader.hpp"
#include "probes/consumers.hpp"
#include "quantizers/quantizers.hpp"

namespace tile_verify {
namespace {

struct SubjectKind {
  std::string_view name;
  bool (*recognises)(const Node& root);
  std::shared_ptr<const Subject> (*open)(Document document);
};

template <class Kind>
std::shared_ptr<const Subject> open_as(Document document) {
  return std::make_shared<Kind>(std::move(document));
}

// A file that none of these recognises holds reads.
constexpr std::array kSubjectKinds{
    SubjectKind{"consumer", probes::is_consumer, open_as<probes::Consumers>},
    SubjectKind{"quantizer", quantizers::is_quantizer, open_as<quantizers::Quantizers>},
};

const SubjectKind* kind_of(const Document& document) {
  const auto* found =
      std::ranges::find_if(kSubjectKinds, [&](const SubjectKind& kind) { return kind.recognises(Node(document)); });
  return found == kSubjectKinds.end() ? nullptr : found;
}

std::shared_ptr<const Subject> one_read(const Document& document) {
  return std::make_shared<Reads>(std::make_shared<CaseFile>(read_valid_case(document)));
}

}  // namespace

std::shared_ptr<const Subject> open_subject(const std::filesystem::path& file) {
  Document document = Document::load(file);
  if (const SubjectKind* kind = kind_of(document)) return kind->open(std::move(document));
  return family_mark(Node(document)) ? std::make_shared<Reads>(family_source(std::move(document))) : one_read(document);
}

std::shared_ptr<const Specimen> open_specimen(const std::filesystem::path& file) {
  Document document = Document::load(file);
  const SubjectKind* kind = kind_of(document);
  const std::shared_ptr<const Subject> subject = kind != nullptr ? kind->open(std::move(document)) : one_read(document);
  if (!subject->is_case_file()) {
    throw Refused(Refusal::Malformed, "",
                  "this is a family, and one case is needed; `tile-verify gen FILE` writes some of its cases",
                  file.string());
  }
  return subject->draw(0, 0);
}

Case open_read(const std::filesystem::path& file) {
  const Document document = Document::load(file);
  if (const SubjectKind* kind = kind_of(document))
    throw BadInput(fmt::format("{}: this is a {}, and this command needs a case", file.string(), kind->name));
  return read_valid_case(document);
}

}  // namespace tile_verify
