#include "probes/exchange.hpp"

#include "consumer_file.hpp"
#include "consumers/inputs.hpp"
#include "consumers/judge.hpp"
#include "files/npy.hpp"
#include "probes/probe_trials.hpp"

namespace tile_verify {
namespace {

Probe only_case_of(const probes::ConsumerFamily& family) {
  if (!family.is_one_case())
    Node(family.variables().document())
        .refuse("this is a family, and one case is needed; `tile-verify gen FILE` writes some of its cases");
  return family.make(family.draw(0, 0));
}

}  // namespace

Index write_consumer_cases(const std::filesystem::path& file, std::uint64_t seed, Index count,
                           const std::function<std::filesystem::path(Index)>& path_of) {
  const probes::ConsumerFamily family(Document::load(file));
  if (family.is_one_case()) count = 1;
  for (Index i = 0; i < count; ++i) save_probe(family.make(family.draw(seed, i)), path_of(i), probes::Buffers::Beside);
  return count;
}

ConsumerCase load_consumer_case(const std::filesystem::path& file) {
  return only_case_of(probes::ConsumerFamily(Document::load(file))).consumer_case();
}

void write_consumer_output(const std::filesystem::path& file, const std::filesystem::path& npy) {
  const probes::ConsumerFamily family(Document::load(file));
  const Probe probe = only_case_of(family);
  const ConsumerCase& c = probe.consumer_case();
  write_output_npy(npy, consumer::carrier_of(c), consumer::output_bytes(c.output, family.reference_of(probe).value));
}

RunReport compare_consumer_output(const std::filesystem::path& file, const std::filesystem::path& npy) {
  const Probe probe = only_case_of(probes::ConsumerFamily(Document::load(file)));
  const StoredBytes output = read_output_npy(npy, consumer::carrier_of(probe.consumer_case()));
  const probes::BackendName unnamed("");
  const auto runner = [&](std::span<const Probe>) {
    return std::vector<Outcome>{Observed{.output = Bytes(output.bytes.begin(), output.bytes.end())}};
  };
  return run_campaign(probes::ProbeTrials(Document::load(file), unnamed, runner), {});
}

}  // namespace tile_verify
