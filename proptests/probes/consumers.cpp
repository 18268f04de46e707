#include "probes/consumers.hpp"

#include <algorithm>
#include <cmath>

#include "campaign/digest.hpp"
#include "case/outputs.hpp"
#include "consumer_file.hpp"
#include "consumers/facts.hpp"
#include "consumers/inputs.hpp"
#include "consumers/judge.hpp"
#include "files/npy.hpp"

namespace tile_verify::probes {

ProbeCase::ProbeCase(const ConsumerFamily& family, ProbeDraw draw)
    : draw_(std::move(draw)),
      probe_(family.make(draw_)),
      reference_(family.reference_of(probe_)),
      contract_(consumer::contract_of(probe_.consumer_case())) {}

workload::CaseWorkload ProbeCase::workload() const {
  const ConsumerCase& c = probe_.consumer_case();
  workload::CaseWorkload made;
  for (const Buffer& buffer : c.buffers) made.workload.add({buffer});
  for (Buffer& output : consumer::initial_outputs(c))
    made.outputs.push_back(made.workload.add({std::move(output), workload::Returned::Whole}));
  if (c.kernel) workload::add_launches(made.workload, *c.kernel, made.outputs, size() + reference_.space.cells());
  return made;
}

std::vector<Case> ProbeCase::inputs() const {
  std::vector<Case> reads;
  for (const consumer::NamedInput& named : consumer::inputs_of(probe_.consumer_case()))
    reads.push_back(consumer::case_of(probe_.consumer_case(), named.input));
  return reads;
}

Judgement ProbeCase::judge(const Observed& observed) const {
  Judgement judgement{tile_verify::judge(probe_.consumer_case(), reference_, observed),
                      std::ranges::count_if(reference_.bound, [](double bound) { return !std::isinf(bound); })};
  if (judgement.cells < std::ssize(reference_.bound))
    judgement.notes.emplace_back("elements in an empty row, or that may overflow, were not judged");
  return judgement;
}

std::uint64_t ProbeCase::digest(Index index, const Observed& observed) const {
  const Case type{.output = {.type = probe_.consumer_case().output}};
  if (observed.pieces.empty()) return digest_of(index, type, observed);
  return digest_of(index, type, {.output = observed.pieces[0][0].bytes}) +
         digest_of(~index, {}, {.output = observed.pieces[1][0].bytes});
}

Diagnosis ProbeCase::explain(const Observed& observed) const {
  return diagnose(probe_.consumer_case(), reference_, observed);
}

diagnosis::Explanation ProbeCase::explain_on(const Backend& backend, const Observed& observed) const {
  const auto traced_run = diagnosis::TracedRun::of(&backend, workload());
  if (!traced_run) return {explain(observed)};
  return consumer::diagnose_with(*traced_run, probe_.consumer_case(), reference_, observed);
}

void ProbeCase::save(const std::filesystem::path& file, Buffers place) const { save_probe(probe_, file, place); }

void ProbeCase::write_expected(const std::filesystem::path& npy) const {
  const ConsumerCase& c = probe_.consumer_case();
  const Case frame = consumer::launch_frame(c);
  write_output_npy(npy, frame, consumer::output_bytes(c.output, reference_.value));
  if (frame.more_outputs.empty()) return;
  write_output_npy(file_beside(npy, "lse"), with_only_output(frame, 1),
                   consumer::output_bytes(OutputType::F32, reference_.lse_value));
}

Observed ProbeCase::read_result(const std::filesystem::path& npy) const {
  return read_outputs_npy(npy, consumer::launch_frame(probe_.consumer_case()));
}

KernelKind Consumers::kernel_kind() const {
  return Node(family_.variables().document()).has("kernel") ? KernelKind::Own : KernelKind::None;
}

std::shared_ptr<const Specimen> Consumers::draw(std::uint64_t seed, Index index) const {
  return std::make_shared<ProbeCase>(family_, family_.draw(seed, index));
}

}  // namespace tile_verify::probes
