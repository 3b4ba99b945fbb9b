#include "sim/learning/scoring.h"

namespace tercel {
namespace {

constexpr std::array<std::pair<std::string_view, double WaitScore::*>, 6> kScoreFigures{{
    {"scored_jobs", &WaitScore::jobs},
    {"replayed_s", &WaitScore::replayed},
    {"recorded_s", &WaitScore::recorded},
    {"mean_run_s", &WaitScore::mean_run_seconds},
    {"loss", &WaitScore::loss},
    {"bias", &WaitScore::bias},
}};

/// Waits on both sides, by some group of jobs.
class GroupedWaits {
 public:
  void add(size_t group, double replayed, double recorded) {
    gaps_.resize(std::max(gaps_.size(), group + 1));
    gaps_[group] += replayed - recorded;
    replayed_ += replayed;
    recorded_ += recorded;
  }
  /// The sizes of the groups' errors, over all that was recorded.
  [[nodiscard]] double error() const {
    double total = 0;
    for (const double gap : gaps_) total += std::abs(gap);
    return total / recorded_;
  }
  [[nodiscard]] double bias() const { return std::log(replayed_ / recorded_); }

 private:
  std::vector<double> gaps_;
  /// A second each, so that a log without waits has a score too.
  double replayed_ = 1;
  double recorded_ = 1;
};

}  // namespace

void ScoreMeter::add_figures(const Run& run, StudyRow& row) {
  const Trace& log = run.prepared.trace;
  const Window span{Time(), log.jobs.back().submit};
  const Duration period = period_of(span);
  GroupedWaits by_period;
  GroupedWaits by_work;
  GroupedWaits by_class;
  WaitScore score{.replayed = 0, .recorded = 0};
  for (const Entry& entry : run.books.entries) {
    const Job& job = run.job_of(entry);
    if (!entry.is_last || job.submit < Time() || job.recorded_start == kNever || entry.fate == Entry::Fate::kRejected)
      continue;
    const Duration recorded = job.recorded_start - job.submit - log.details_of(job).unqueued;
    if (entry.ran()) {
      ++score.jobs;
      score.replayed += in_seconds(entry.queued);
      score.recorded += in_seconds(recorded);
      score.mean_run_seconds += in_seconds(job.runtime);
    }
    const Duration longest = span.to - job.submit;
    const double ours = in_seconds(entry.ran() ? std::min(entry.queued, longest) : longest);
    const double theirs = in_seconds(std::min(recorded, longest));
    const Projected::AsRecorded& size = run.prepared.projected.as_recorded[entry.job];
    const double work = size.weight * in_seconds(job.runtime);
    by_period.add((job.submit - span.from) / period, ours, theirs);
    by_work.add((job.submit - span.from) / period, work * ours, work * theirs);
    by_class.add(classes_.of(size.cores, job.limit), ours, theirs);
  }
  for (double* const sum : {&score.replayed, &score.recorded, &score.mean_run_seconds}) *sum /= score.jobs;
  score.bias = by_period.bias();
  score.loss =
      by_period.error() + (by_work.error() + by_class.error() + std::abs(score.bias) + std::abs(by_work.bias())) / 2;
  row.clear_groups();
  for (const auto& [key, figure] : kScoreFigures) add_figure(row, key, key, Unit::kRatio, score.*figure);
}

WaitScore score_in(const StudyRow& row) {
  WaitScore score;
  for (const auto& [key, figure] : kScoreFigures) score.*figure = figure_of(row, key);
  return score;
}

}  // namespace tercel
