#include "campaign/campaign.hpp"

#include <omp.h>

#include <algorithm>
#include <exception>
#include <mutex>

#include "support/integers.hpp"
#include "support/text.hpp"
#include "trials.hpp"

namespace tile_verify {
namespace {

using Clock = std::chrono::steady_clock;

// Threads take batches in order and finish them in any order; the report takes them in order again.
class Campaign {
 public:
  Campaign(const Subject& subject, const Runner& runner, const CampaignOptions& options)
      : subject_(subject), runner_(runner), options_(options), planned_(planned_trials(subject, options)) {
    report_.backend = runner.name();
    report_.seed = options.seed;
    report_.drawn = !subject.count();
    if (options.coverage) sought_.set();
  }

  RunReport run() {
    const int threads = options_.threads > 0 ? options_.threads : omp_get_max_threads();
    // A lone case keeps the cores for the oracle's own use.
#pragma omp parallel num_threads(threads) if (planned_ != 1)
    while (std::optional<Batch> batch = take()) {
      try {
        batch->results = run_trials(subject_, runner_, options_, batch->indices, batch->sought);
      } catch (...) {
        batch->error = std::current_exception();
      }
      give_back(std::move(*batch));
    }
    if (error_) std::rethrow_exception(error_);
    return finish();
  }

 private:
  struct Batch {
    Index first = 0;  // Among this shard's trials.
    std::vector<Index> indices;
    Features sought;
    std::vector<TrialResult> results;
    std::exception_ptr error;
  };

  bool is_out_of_time() const {
    return report_.drawn && options_.time && taken_ > 0 && Clock::now() - start_ >= *options_.time;
  }

  // A kernel that hangs would cost its whole step limit in every case.
  bool ends_the_run(const TrialResult& result) const {
    if (!result.failed) return false;
    return !options_.record_fault || result.forbidden.empty() ||
           std::ranges::count(result.forbidden, FaultKind::StepLimit, &Fault::kind) > 0;
  }

  std::optional<Batch> take() {
    const std::scoped_lock lock(mutex_);
    if (stopping_ || taken_ == planned_ || is_out_of_time() || options_.interrupted()) return std::nullopt;
    Batch batch{.first = taken_, .sought = sought_};
    const std::size_t size = report_.drawn ? runner_.batch_size() : 1;
    for (; batch.indices.size() < size && taken_ != planned_; ++taken_) {
      batch.indices.push_back(options_.shard.index + taken_ * options_.shard.count);
    }
    return batch;
  }

  void give_back(Batch batch) {
    const std::scoped_lock lock(mutex_);
    stopping_ |=
        batch.error || std::ranges::any_of(batch.results, [&](const TrialResult& r) { return ends_the_run(r); });
    finished_.emplace(batch.first, std::move(batch));
    while (!error_ && !ended_) {
      auto next = finished_.extract(counted_);
      if (next.empty()) break;
      error_ = next.mapped().error;
      for (TrialResult& result : next.mapped().results) {
        if (!ended_) count(result);
      }
    }
    if (options_.progress) options_.progress(counted_, planned_);
  }

  void count(TrialResult& result) {
    ++counted_;
    ended_ = ends_the_run(result);
    report_.allowed_by_contract.merge(result.allowed_by_contract);
    report_.allowed_by_caller.merge(result.allowed_by_caller);
    if (options_.record_fault) std::ranges::for_each(result.forbidden, options_.record_fault);
    if (failed_) return;
    for (const std::string& note : result.notes) ++report_.notes[note];
    if (result.failed) {
      failed_ = std::move(result.failed);
    } else if (result.not_run) {
      ++report_.not_run[*result.not_run];
    } else {
      ++report_.passed;
      report_.cells += result.cells;
      report_.digest += result.digest;
      judged_a_walk_ |= result.has_trace;
      sought_ &= ~result.features;
    }
  }

  RunReport finish() {
    if (failed_) {
      report_.failure = examine(subject_, runner_, options_, *failed_);
    } else if (counted_ != planned_ && options_.interrupted()) {
      report_.no_verdict = "interrupted after " + count_text(counted_, "case");
    } else if (report_.passed == 0) {
      report_.no_verdict = "no case was run";
    } else if (report_.cells == 0 && !judged_a_walk_) {
      report_.no_verdict = kNoCellJudged;
    }
    if (options_.coverage) report_.coverage = coverage_groups(~sought_);
    report_.seconds = std::chrono::duration<double>(Clock::now() - start_).count();
    return std::move(report_);
  }

  const Subject& subject_;
  const Runner& runner_;
  const CampaignOptions& options_;
  const std::optional<Index> planned_;
  const Clock::time_point start_ = Clock::now();

  std::mutex mutex_;
  Index taken_ = 0;
  Index counted_ = 0;
  bool stopping_ = false;  // No more trials are taken.
  bool ended_ = false;     // No more are counted.
  bool judged_a_walk_ = false;
  std::map<Index, Batch> finished_;  // Those that wait for an earlier one.
  Features sought_;
  std::optional<Failed> failed_;  // The first.
  std::exception_ptr error_;
  RunReport report_;
};

}  // namespace

std::optional<Index> planned_trials(const Subject& subject, const CampaignOptions& options) {
  const std::optional<Index> all = subject.count() ? subject.count() : options.cases;
  if (!all) return std::nullopt;
  return ceil_div(std::max<Index>(0, *all - options.shard.index), options.shard.count);
}

RunReport run_campaign(const Subject& subject, const Runner& runner, const CampaignOptions& options) {
  return Campaign(subject, runner, options).run();
}

}  // namespace tile_verify
