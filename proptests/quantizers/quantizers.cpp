#include "quantizers/quantizers.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "diagnose/diagnose.hpp"
#include "expect/compare.hpp"
#include "families/drawing.hpp"
#include "families/member_shrinker.hpp"
#include "files/case_reader.hpp"
#include "files/npy.hpp"
#include "files/words.hpp"
#include "formats/format_use.hpp"
#include "quantizer_file.hpp"
#include "support/text.hpp"

namespace tile_verify::quantizers {
namespace {

constexpr Index kMostWholeBytes = Index{1} << 20;  // Of a larger output, only what was touched comes back.

Document with_keys_checked(Document document) {
  const Node root(document);
  check_root_keys(root, words::kFamilyKeys);
  for (std::string_view key : {"levels", "read", "plane_width"}) {
    if (root.has(key)) root[key].refuse("this is for the built-in kernels, and none of them quantizes");
  }
  return document;
}

// The shrinker ranks members by their space, and that is all it needs of them.
Case read_only_space(const Document& document, family::Scope& scope, const family::Filling& /*filling*/) {
  return {.space = read_outline(document, scope).made.source.space};
}

encoding::Pieces pieces_of(const Observed& observed) {
  return observed.pieces.empty() ? encoding::Pieces{{{0, observed.output}}} : observed.pieces;
}

}  // namespace

workload::CaseWorkload QuantizerCase::workload() const {
  const encoding::Quantizer& q = quantizer();
  workload::CaseWorkload made{.outputs = q.outputs};
  for (const Buffer& buffer : q.source.buffers) made.workload.add({buffer});
  for (BufferId id : q.outputs) {
    made.workload.buffers[static_cast<std::size_t>(id)].returned =
        q.source.buffer(id).size() > kMostWholeBytes ? workload::Returned::Touched : workload::Returned::Whole;
  }
  if (q.source.kernel) workload::add_launches(made.workload, *q.source.kernel, made.outputs, size());
  return made;
}

Judgement QuantizerCase::judge(const Observed& observed) const {
  if (const Fault* fault = first_forbidden_fault(contract(), observed.faults))
    return {Failure{FailureKind::Fault, fault->kind}};
  const encoding::Comparison comparison = compare(encoding_, pieces_of(observed));
  if (!comparison.is_right) return {Failure{FailureKind::Values}};
  Judgement judgement{.cells = comparison.judged};
  if (comparison.unjudged > 0)
    judgement.notes.emplace_back("cells whose code the recipe leaves open, as beside a NaN, were not judged");
  return judgement;
}

std::uint64_t QuantizerCase::digest(Index index, const Observed& observed) const {
  return compare(encoding_, pieces_of(observed)).digest * (2 * static_cast<std::uint64_t>(index) + 1);
}

diagnosis::Explanation QuantizerCase::explain(const Observed& observed, const encoding::Witness* witness,
                                              const Backend* backend) const {
  const auto traced_run = diagnosis::TracedRun::of(backend, workload());
  const Fault* fault = first_forbidden_fault(contract(), observed.faults);
  if (fault == nullptr) return diagnose(encoding_, pieces_of(observed), witness, traced_run ? &*traced_run : nullptr);
  Diagnosis found = diagnose_faults(contract(), observed.faults);
  if (traced_run) diagnosis::add_to_first_fault(found.lines, traced_run->address_lines(*fault, inputs()));
  return {found};
}

void QuantizerCase::save(const std::filesystem::path& file, Buffers place) const {
  save_quantizer(quantizer(), variables_, file, place);
}

std::filesystem::path QuantizerCase::file_of_output(const std::filesystem::path& npy, std::size_t i) const {
  return i == 0 ? npy : file_beside(npy, quantizer().source.buffer(quantizer().outputs[i]).name);
}

Bytes QuantizerCase::expected_bytes(std::size_t output) const {
  const Buffer& initial = quantizer().source.buffer(quantizer().outputs.at(output));
  if (initial.size() > limits::kOutputElements)
    throw BadInput(
        fmt::format("{} has {}, which is too many for an array", initial.name, count_text(initial.size(), "byte")));
  Bytes bytes = initial.read_all();
  const encoding::Pieces pieces = expected_pieces(encoding_);
  for (const Patch& piece : pieces[output]) std::ranges::copy(piece.bytes, bytes.begin() + piece.offset);
  return bytes;
}

void QuantizerCase::write_expected(const std::filesystem::path& npy) const {
  const encoding::Quantizer& q = quantizer();
  for (std::size_t i = 0; i < q.outputs.size(); ++i) {
    const Bytes bytes = expected_bytes(i);
    std::vector<Index> shape{std::ssize(bytes)};
    const std::vector<Dim>& dims = q.target.codes.dims;
    if (i == 0 && std::ssize(bytes) == size() && bits_of(q.target.codes.type) == 8 &&
        dims == row_major_dims(q.source.space)) {
      shape.resize(dims.size());
      std::ranges::transform(dims, shape.begin(), &Dim::extent);
    }
    write_npy(file_of_output(npy, i), "|u1", shape, bytes);
  }
}

// An array of any type and shape will do, since NumPy has no name for most of these.
Observed QuantizerCase::read_result(const std::filesystem::path& npy) const {
  Observed observed;
  for (BufferId id : quantizer().outputs) {
    const std::filesystem::path file = file_of_output(npy, observed.pieces.size());
    const StoredBytes stored = read_npy(file).data;
    const Buffer& output = quantizer().source.buffer(id);
    if (std::ssize(stored.bytes) != output.size()) {
      throw BadInput(fmt::format("{}: it has {}, and the case's {} has {}", file.string(),
                                 count_text(std::ssize(stored.bytes), "byte"), output.name, count_text(output.size())));
    }
    observed.pieces.push_back({{0, Bytes(stored.bytes.begin(), stored.bytes.end())}});
  }
  return observed;
}

Quantizers::Quantizers(Document document) : template_(with_keys_checked(std::move(document)), read_only_space) {
  family::require_drawable(template_);
  is_one_case_ = family::is_one_case(template_);
  if (!is_one_case_) make(family::draw_member(template_, 0, 0));
}

KernelKind Quantizers::kernel_kind() const {
  return Node(template_.document()).has("kernel") ? KernelKind::Own : KernelKind::None;
}

std::shared_ptr<const QuantizerCase> Quantizers::make(const family::Member& member) const {
  const Document& document = template_.document();
  family::Scope scope(template_.declarations(), family::replaying(member.draw.picks));
  try {
    scope.resolve();
    encoding::Quantizer q = fill_outline(read_outline(document, scope), member.draw.filling, document);
    return std::make_shared<QuantizerCase>(std::move(q), member, family::integers_in(scope, template_.declarations()));
  } catch (const Refused& refused) {
    throw family::RefusedMember(document, refused, member.variables);
  }
}

std::shared_ptr<const Specimen> Quantizers::draw(std::uint64_t seed, Index index) const {
  return make(family::draw_member(template_, seed, index));
}

// So small a case fits many recipes, and the one that was drawn tells them apart.
FailureReport Quantizers::examine(const Failed& failed, const Runner& runner, const Interrupted& interrupted) const {
  const auto first = std::dynamic_pointer_cast<const QuantizerCase>(failed.specimen);
  if (is_one_case_)
    return {.cells = first->size(), .diagnosis = first->explain(failed.observed, nullptr, runner.backend()).diagnosis};
  std::shared_ptr<const QuantizerCase> smallest = first;
  Observed observed = failed.observed;
  family::shrink_member(template_, first->member(), [&](const family::Member& member) {
    if (interrupted()) return false;
    std::shared_ptr<const QuantizerCase> candidate;
    try {
      candidate = make(member);
    } catch (const Refused&) {
      return false;  // Not a case, so not a smaller failure.
    }
    std::optional<Observed> seen = same_failure_of(*candidate, failed.failure, runner);
    if (!seen) return false;
    smallest = std::move(candidate);
    observed = std::move(*seen);
    return true;
  });

  const encoding::Pieces drawn = pieces_of(failed.observed);
  const encoding::Witness witness{first->encoding(), drawn};
  FailureReport report{
      .cells = smallest->size(),
      .diagnosis = smallest->explain(observed, &witness, interrupted() ? nullptr : runner.backend()).diagnosis};
  std::vector<ReportLine>& lines = report.diagnosis.lines;
  if (!smallest->member().variables.empty()) lines.insert(lines.begin(), {"with", smallest->member().variables});
  report.save = [smallest](const std::filesystem::path& file) { smallest->save(file, Buffers::Inside); };
  return report;
}

}  // namespace tile_verify::quantizers
