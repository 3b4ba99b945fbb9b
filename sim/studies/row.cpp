#include "sim/studies/row.h"

#include <fmt/core.h>

#include <cmath>

#include "base/random.h"
#include "base/square.h"
#include "base/stored_findings.h"
#include "base/text.h"
#include "sim/studies/targets.h"

namespace tercel {
namespace {

void add_group(const Run& run, StudyRow::Group::Kind kind, const std::string& name, const GroupFigures& figures,
               Tally& jobs, StudyRow& row) {
  if (figures[kJobs] + figures[kUnrun] + figures[kNodeHours] == 0) return;
  StudyRow::Group& group = *row.add_groups();
  group.set_kind(kind);
  group.set_name(name);
  group.mutable_values()->Add(figures.begin(), figures.end());
  for (const double percentile : run.prepared.percentiles)
    group.add_queued_percentiles(jobs.queued_percentile(percentile).value_or(NAN));
}

void add_accounts(const Run& run, StudyRow& row) {
  const Trace& trace = run.prepared.trace;
  std::map<NameId, Tally> tallies;
  for (const Entry& entry : run.books.entries) {
    if (run.counts(entry)) tallies[run.job_of(entry).account].add(run, entry);
  }
  std::map<std::string, std::pair<GroupFigures, Tally>> by_name;
  for (auto& [account, tally] : tallies) by_name[trace.names[account]] = {tally.figures(), std::move(tally)};
  for (const Projected::Comparison& both : run.prepared.projected.comparisons) {
    if (!run.counts({.job = both.job})) continue;
    GroupFigures& figures = by_name[trace.names[trace.jobs[both.job].account]].first;
    figures[kBothPricedHours] += both.hours[Response::kPriced];
    figures[kBothReferenceHours] += both.hours[Response::kReference];
  }
  for (auto& [name, account] : by_name) {
    auto& [figures, jobs] = account;
    const auto exhausted = name.empty() ? run.exhausted_budgets.end() : run.exhausted_budgets.find(lower(name));
    if (exhausted != run.exhausted_budgets.end()) figures[kExhausted] = in_seconds(exhausted->second);
    add_group(run, StudyRow::Group::ACCOUNT, name, figures, jobs, row);
  }
}

/// What a least-squares line through the waiting work rises by over the window, if this much waits for this long.
double backlog_rise(const Window& window, Time since, Duration queued, double work) {
  const auto at = [&](Time time) {
    return std::clamp(in_seconds(time - window.from) / in_seconds(window.length()), 0.0, 1.0) - 0.5;
  };
  return 6 * work * (square(at(since + queued)) - square(at(since)));
}

/// The first that a job names, or else the default; -1 if the platform lacks it.
int partition_asked_by(const Run& run, const Entry& entry) {
  const Trace& trace = run.prepared.trace;
  const Platform& platform = run.prepared.platform;
  const Ask& ask = trace.ask_of(run.job_of(entry));
  const std::string& names = trace.names[ask.sent_to != kNoName ? ask.sent_to : ask.partition];
  if (!names.empty()) return find_named(platform.partitions, trim(split(names, ',')[0]));
  return platform.default_partitions.empty() ? -1 : platform.default_partitions[0];
}

void add_partitions(const Run& run, StudyRow& row) {
  // A partition with less of the work than this has too few jobs to show a trend.
  constexpr double kLeastShare = 0.01;
  const Platform& platform = run.prepared.platform;
  const Window window = run.window();
  struct Sums {
    Tally jobs;
    double held_in_window = 0;
    double backlog_rise = 0;
  };
  std::vector<Sums> partitions(platform.partitions.size());
  double all_submitted = 0;
  for (const Entry& entry : run.books.entries) {
    if (!entry.ran()) {
      if (const int asked = partition_asked_by(run, entry); asked >= 0 && run.counts(entry))
        partitions[asked].jobs.add(run, entry);
      continue;
    }
    Sums& sums = partitions[run.shape_of(entry).partition];
    const double work = entry.held->node_share * in_hours(entry.length);
    sums.held_in_window += work * run.share_in_window(entry);
    if (entry.is_last) sums.backlog_rise += backlog_rise(window, entry.start - entry.queued, entry.queued, work);
    if (!run.counts(entry)) continue;
    sums.jobs.add(run, entry);
    all_submitted += work;
  }
  for (size_t i = 0; i < partitions.size(); ++i) {
    auto& [jobs, held, rise] = partitions[i];
    GroupFigures figures = jobs.figures();
    figures[kUtilisation] = run.utilisation(held, platform.partitions[i].nodes).value_or(NAN);
    if (jobs.held_hours > kLeastShare * all_submitted) figures[kBacklogGrowth] = rise / jobs.held_hours;
    add_group(run, StudyRow::Group::PARTITION, platform.partitions[i].name, figures, jobs, row);
  }
}

void add_job_groups(const Run& run, const config::Study& study, StudyRow& row, Findings& findings) {
  for (const config::JobGroup& group : study.groups()) {
    JobFilter filter(group.jobs(), FieldPath("groups") / group.name() / "jobs", run.prepared.trace,
                     stable_hash(run.prepared.seed, group.name()));
    Tally tally;
    for (const Entry& entry : run.books.entries) {
      if (run.counts(entry) && filter.picks(run.job_of(entry))) tally.add(run, entry);
    }
    GroupFigures figures = tally.figures();
    figures[kUtilisation] = NAN;
    add_group(run, StudyRow::Group::JOBS, group.name(), figures, tally, row);
    for (const double percentile : run.prepared.percentiles) {
      add_figure(row, key_of_percentile(percentile) + "." + group.name(),
                 fmt::format("Percentile {} of time queued, for {}", percentile, group.name()), Unit::kSeconds,
                 tally.queued_percentile(percentile).value_or(NAN));
    }
    if (!filter.has_matched()) findings.warn(Finding::Code::kGroupEmpty, {}, {group.name()});
  }
}

}  // namespace

StudyRow row_of(const Run& run, const config::Study& study) {
  StudyRow row;
  const Metrics metrics(run);
  for (const Metric& metric : metrics.all())
    add_figure(row, metric.key, metric.label, metric.unit, metric.value.value_or(NAN));
  Findings findings = metrics.findings();
  add_accounts(run, row);
  add_partitions(run, row);
  add_job_groups(run, study, row, findings);
  for (const config::Target& target : study.targets()) {
    const double share = share_in_time(target, run);
    add_figure(row, key_of(target), "Share that starts in time, for " + target.name(), Unit::kShare, share);
    if (std::isnan(share)) findings.warn(Finding::Code::kTargetEmpty, {}, {target.name()});
  }
  store_findings(findings, row);
  row.set_currency(run.prepared.platform.tariff.currency);
  row.set_synthetic(run.prepared.trace.is_synthetic);
  if (const auto& origin = run.prepared.trace.origin) row.set_origin(origin->time_since_epoch().count());
  row.set_is_whole(true);
  return row;
}

void add_figure(StudyRow& row, std::string_view key, std::string_view label, Unit unit, double value) {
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
