#include "sim/studies/row.h"

#include <cmath>

#include "base/random.h"
#include "base/text.h"
#include "sim/scenario/study.pb.h"

namespace tercel {
namespace {

/// What a job that never started would have been charged.
double quote_for(const Run& run, JobId job) {
  const Jobs& jobs = run.prepared.projected.jobs;
  const Request& request = jobs.requests.jobs[job];
  if (request.first_option == request.end_option) return 0;
  const Platform& platform = run.prepared.platform;
  return charge_for(platform, possible_usages(platform, jobs.requests.shape_of(request.first_option)).front(),
                    {jobs.records[request.first_option].runtime});
}

class GroupTally {
 public:
  void add(const Run& run, const Entry& entry) {
    if (entry.fate == Entry::Fate::kRejected || entry.fate == Entry::Fate::kPending) ++values[kUnrun];
    if (entry.fate == Entry::Fate::kPending) values[kUnrunCharge] += quote_for(run, entry.job);
    if (!entry.ran()) return count_loss(run, entry);
    const double hours = in_hours(entry.length);
    values[kCharge] += entry.charge;
    values[kNodeHours] += hours * run.nodes_of(entry);
    values[kCoreHours] += hours * entry.held->cores;
    values[kGpuHours] += hours * entry.held->gpus;
    values[kPreemptions] += entry.fate == Entry::Fate::kPreempted ? 1 : 0;
    count_loss(run, entry);
    if (!entry.is_last) return;
    ++values[kJobs];
    values[kMeanQueued] += queued_.emplace_back(in_seconds(entry.queued));
  }

  void write(StudyRow::Group::Kind kind, const std::string& name, StudyRow& row) {
    if (values[kJobs] + values[kUnrun] + values[kNodeHours] == 0) return;
    values[kMeanQueued] /= values[kJobs];
    values[kMedianQueued] = quantile(queued_, 0.5).value_or(NAN);
    values[kP95Queued] = quantile(queued_, 0.95).value_or(NAN);
    StudyRow::Group& group = *row.add_groups();
    group.set_kind(kind);
    group.set_name(name);
    group.mutable_values()->Add(values.begin(), values.end());
  }

  std::array<double, kGroupFigureCount> values{};

 private:
  /// A job's attempts come in order. What checkpoints saved shows as a last one that is shorter than the job.
  void count_loss(const Run& run, const Entry& entry) {
    const double needed =
        entry.ran() ? std::max(in_seconds(run.prepared.projected.jobs.records[entry.option].runtime), 1e-3) : 1;
    if (entry.ran() && entry.fate != Entry::Fate::kFinished) {
      stopped_hours_ += in_hours(entry.length) * entry.held->node_share;
      stopped_share_ += in_seconds(entry.length) / needed;
    }
    if (!entry.is_last || stopped_share_ == 0) return;
    const double saved = entry.fate == Entry::Fate::kFinished ? 1 - in_seconds(entry.length) / needed : 0;
    values[kHoursLost] += stopped_hours_ * std::max(0.0, 1 - saved / stopped_share_);
    stopped_hours_ = stopped_share_ = 0;
  }

  std::vector<double> queued_;
  /// Of the job that is being added: its stopped attempts, and how much of it they would have done.
  double stopped_hours_ = 0;
  double stopped_share_ = 0;
};

void add_accounts(const Run& run, StudyRow& row) {
  const Trace& trace = run.prepared.trace;
  std::map<NameId, GroupTally> tallies;
  for (const Entry& entry : run.books.entries) {
    if (run.counts(entry)) tallies[run.job_of(entry).account].add(run, entry);
  }
  for (const auto& [job, hours, spread] : run.prepared.projected.comparisons) {
    if (!run.counts({.job = job})) continue;
    GroupTally& tally = tallies[trace.jobs[job].account];
    tally.values[kBothPricedHours] += hours[Response::kPriced];
    tally.values[kBothReferenceHours] += hours[Response::kReference];
  }
  std::map<std::string, GroupTally*> by_name;
  for (auto& [account, tally] : tallies) by_name[trace.names[account]] = &tally;
  for (const auto& [name, tally] : by_name) {
    const auto exhausted = name.empty() ? run.exhausted_budgets.end() : run.exhausted_budgets.find(lower(name));
    tally->values[kExhausted] = exhausted != run.exhausted_budgets.end() ? in_seconds(exhausted->second) : NAN;
    tally->write(StudyRow::Group::ACCOUNT, name, row);
  }
}

/// What a least-squares line through the waiting work rises by over the window, if this much waits for this long.
double backlog_rise(const Window& window, Time since, Duration queued, double work) {
  const auto at = [&](Time time) {
    return std::clamp(in_seconds(time - window.from) / in_seconds(window.length()), 0.0, 1.0) - 0.5;
  };
  return 6 * work * (std::pow(at(since + queued), 2) - std::pow(at(since), 2));
}

void add_partitions(const Run& run, StudyRow& row) {
  // A partition with less of the work than this has too few jobs to show a trend.
  constexpr double kLeastShare = 0.01;
  const Platform& platform = run.prepared.platform;
  const Window window = run.window();
  std::vector<GroupTally> tallies(platform.partitions.size());
  std::vector<double> submitted(tallies.size());
  double all_submitted = 0;
  for (const Entry& entry : run.books.entries) {
    if (!entry.ran()) continue;
    const int partition = run.shape_of(entry).partition;
    GroupTally& tally = tallies[partition];
    const double work = entry.held->node_share * in_hours(entry.length);
    tally.values[kUtilisation] += work * run.share_in_window(entry);
    if (entry.is_last)
      tally.values[kBacklogGrowth] += backlog_rise(window, entry.start - entry.queued, entry.queued, work);
    if (!run.counts(entry)) continue;
    tally.add(run, entry);
    submitted[partition] += work;
    all_submitted += work;
  }
  for (size_t i = 0; i < tallies.size(); ++i) {
    auto& values = tallies[i].values;
    values[kUtilisation] /= platform.reported_size(platform.partitions[i].nodes) * in_hours(window.length());
    values[kBacklogGrowth] = submitted[i] > kLeastShare * all_submitted ? values[kBacklogGrowth] / submitted[i] : NAN;
    tallies[i].write(StudyRow::Group::PARTITION, platform.partitions[i].name, row);
  }
}

void add_job_groups(const Run& run, const config::Study& study, StudyRow& row) {
  for (const config::JobGroup& group : study.groups()) {
    JobFilter filter(group.jobs(), FieldPath("groups") / group.name() / "jobs", run.prepared.trace,
                     stable_hash(run.prepared.seed, group.name()));
    GroupTally tally;
    for (const Entry& entry : run.books.entries) {
      if (run.counts(entry) && filter.picks(run.job_of(entry))) tally.add(run, entry);
    }
    tally.values[kUtilisation] = tally.values[kBacklogGrowth] = NAN;
    tally.write(StudyRow::Group::JOBS, group.name(), row);
    if (!filter.has_matched()) row.add_notes("No job is in the group " + in_quotes(group.name()) + ".");
  }
}

}  // namespace

StudyRow row_of(const Run& run, const config::Study& study) {
  StudyRow row;
  const Metrics metrics(run);
  for (const Metric& metric : metrics.all())
    add_figure(row, metric.key, metric.label, metric.unit, metric.value.value_or(NAN));
  for (const std::string& note : metrics.notes()) row.add_notes(note);
  add_accounts(run, row);
  add_partitions(run, row);
  add_job_groups(run, study, row);
  row.set_currency(run.prepared.platform.tariff.currency);
  row.set_synthetic(run.prepared.trace.is_synthetic);
  if (const auto& origin = run.prepared.trace.origin) row.set_origin(origin->time_since_epoch().count());
  row.set_is_whole(true);
  return row;
}

void add_figure(StudyRow& row, std::string_view key, std::string_view label, Metric::Unit unit, double value) {
  StudyRow::Figure& figure = *row.add_figures();
  figure.set_key(std::string(key));
  figure.set_label(std::string(label));
  figure.set_unit(static_cast<uint32_t>(unit));
  figure.set_value(value);
}

double figure_of(const StudyRow& row, std::string_view key) {
  for (const StudyRow::Figure& figure : row.figures()) {
    if (figure.key() == key) return figure.value();
  }
  return NAN;
}

}  // namespace tercel
