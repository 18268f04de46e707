#include "card_record.hpp"

#include <fmt/ranges.h>
#include <tile_verify/launch_ptx.hpp>

#include <algorithm>
#include <map>
#include <sstream>

#include "support/filesystem.hpp"
#include "support/hash.hpp"

namespace tile_verify::cuda {
namespace {

using ptx::snippets::Row;
using ptx::snippets::Snippet;

constexpr int kFirstWithoutSuccessors = 100;  // Its "a" target runs on that architecture alone.

std::string short_hash(std::string_view text) { return content_hash(text).substr(0, 12); }

// Of its code and its inputs, so that a line outlives changes to other tests, and no change to its own.
std::string key_of(const Snippet& snippet) {
  const std::vector<Row> rows = snippet.rows();
  return short_hash(snippet.body + std::string(reinterpret_cast<const char*>(rows.data()), rows.size() * sizeof(Row)));
}

std::string digest_of(const Snippet& snippet, Words results) {
  for (std::uint64_t& result : results) result = snippet.with_one_nan(result);
  return short_hash(fmt::format("{}", results));
}

}  // namespace

ptx::snippets::Snippets snippets_for(int architecture) {
  ptx::snippets::Snippets snippets = ptx::snippets::sum_snippets(architecture);
  std::ranges::copy_if(ptx::snippets::all_snippets(), std::back_inserter(snippets), [&](const Snippet& snippet) {
    return snippet.architecture >= kFirstWithoutSuccessors ? architecture == snippet.architecture
                                                           : architecture >= snippet.architecture;
  });
  return snippets;
}

Words simulated_results(const Snippet& snippet) {
  const std::vector<Row> rows = snippet.rows();
  Words results(rows.size());
  const auto blocks = static_cast<std::uint32_t>(rows.size() / snippet.block());
  const PtxResult result =
      launch_ptx(snippet.module(), "snippet", {{blocks}, {snippet.block()}}, {ptx_input(rows), ptx_output(results)});
  if (!result.faults.empty()) throw std::runtime_error(result.faults[0].detail + " in " + snippet.body);
  return results;
}

std::string record_header(int architecture, std::string_view card) {
  return fmt::format("{} {}\n", architecture, card);
}

std::string record_line(const Snippet& snippet, const Words& results) {
  return fmt::format("{} {}\n", key_of(snippet), digest_of(snippet, results));
}

bool simulator_matches(const std::filesystem::path& record) {
  std::istringstream lines(read_file(record));
  int architecture = 0;
  std::string card;
  std::getline(lines >> architecture >> std::ws, card);
  std::map<std::string, std::string> digests;
  for (std::string key; lines >> key;) lines >> digests[key];
  int same = 0;
  int different = 0;
  for (const Snippet& snippet : snippets_for(architecture)) {
    const auto recorded = digests.find(key_of(snippet));
    if (recorded == digests.end()) continue;
    const bool is_same = recorded->second == digest_of(snippet, simulated_results(snippet));
    ++(is_same ? same : different);
    if (!is_same) fmt::print("DIFFERS  {}\n", snippet.body);
  }
  fmt::print("{} the same as the record of {}, and {} different\n", same, card, different);
  return different == 0 && same > 0;
}

}  // namespace tile_verify::cuda
