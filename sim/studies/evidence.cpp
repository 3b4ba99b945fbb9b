#include "sim/studies/evidence.h"

#include <set>

#include "platforms/slurm/import.h"
#include "sim/results/verdict.h"
#include "sim/scenario/manifest.h"
#include "workloads/time_base.h"

namespace tercel {
namespace {

using enum Finding::Code;

/// Half of the run time is in jobs that are at least this long.
Duration median_length_by_time(const Trace& trace) {
  std::vector<Duration> lengths;
  double rest = 0;
  for (const Job& job : trace.jobs) rest += in_seconds(lengths.emplace_back(job.runtime)) / 2;
  std::ranges::sort(lengths);
  return *std::find_if(lengths.begin(), lengths.end() - 1,
                       [&](Duration one) { return (rest -= in_seconds(one)) <= 0; });
}

/// These bounds are a judgement, which docs/findings.md gives.
void judge_count(double jobs, const Reliance& reliance, Findings& findings) {
  constexpr double kEnough = 1000;
  const double fewest = reliance.spans_years ? 100 : 30;
  if (jobs < kEnough)
    findings.add({kTooFewJobs, jobs < fewest ? Severity::kStop : Severity::kWarning, {jobs, kEnough}});
}

void judge_size(Trace trace, bool keeps_gaps, const Reliance& reliance, Findings& findings) {
  using std::chrono::days;
  if (!keeps_gaps) remove_strays_and_gaps(trace);
  const TimeBase base = time_base_of(trace);
  const Duration length = base.from < base.to ? base.length() : base.to - trace.jobs.front().submit;
  judge_count(static_cast<double>(trace.jobs.size()), reliance, findings);
  const days enough(reliance.spans_years ? 28 : 14);
  // A history ends a little short of its last day, with its last submission.
  if (length < enough - days(1)) {
    findings.add({kTraceTooShort,
                  reliance.spans_years && length < days(1) ? Severity::kStop : Severity::kWarning,
                  {in_seconds(length), in_seconds(enough), reliance.spans_years ? 1.0 : 0.0}});
  } else if (const Duration longer = median_length_by_time(trace); 5 * longer > length) {
    findings.warn(kJobsTooLong, {in_seconds(longer), in_seconds(length)});
  }
}

/// The trace as it was recorded, on the hardware that it came from.
Backtest backtest_of(Runner& runner, LoadedScenario site, const Trace& trace) {
  config::Scenario& scenario = site.message;
  config::Workload& workload = *scenario.mutable_workload();
  scenario.clear_window();
  workload.clear_resample();
  workload.clear_load();
  workload.clear_loads();
  workload.clear_compress();
  workload.clear_feedback();
  const auto prepared_for = [&](Purpose purpose) {
    return prepare(site, purpose, runner.models_of(site), [&] { return trace; });
  };
  Prepared as_recorded = prepared_for(Purpose::kBill);
  if (as_recorded.recorded_on && !has_same_nodes(as_recorded.platform, *as_recorded.recorded_on)) {
    *scenario.mutable_platform() = workload.recorded_on();
    scenario.clear_projection();
    as_recorded = prepared_for(Purpose::kBill);
  }
  // What was recorded is compared with recorded times.
  scenario.mutable_projection()->set_within_site(false);
  open_as_recorded(as_recorded, workload);
  const Prepared prepared = prepared_for(Purpose::kReplay);
  Observer nobody;
  return compare(run_bill(as_recorded), run_replay(prepared, nobody), kNever);
}

/// The last weeks are replayed badly, and much worse than those before.
void judge_drift(const Backtest& backtest, Findings& findings) {
  using enum BacktestSlice::Side;
  constexpr size_t kRecentWeeks = 4;
  constexpr double kFewestJobs = 100;
  const std::vector<BacktestSlice>& weeks = backtest.breakdowns.back().groups;
  if (weeks.size() < 2 * kRecentWeeks) return;
  std::array<BacktestSlice, 2> periods;
  for (size_t i = 0; i < weeks.size(); ++i) {
    BacktestSlice& period = periods.at(i + kRecentWeeks < weeks.size() ? 0 : 1);
    period.jobs += weeks[i].jobs;
    for (const auto side : {kRecorded, kSimulated})
      period.sides.at(side).queued_seconds += weeks[i].sides.at(side).queued_seconds;
  }
  // Waits that are short beside the run times are all alike, however they compare with each other.
  const double slight = 0.02 * backtest.mean_run_seconds;
  const auto factor_in = [&](const BacktestSlice& period) {
    return (period.mean_queued(kSimulated) + slight) / (period.mean_queued(kRecorded) + slight);
  };
  const auto& [earlier, recent] = periods;
  if (recent.jobs < kFewestJobs || grade_of_error(factor_in(recent) - 1) != Verdict::Grade::kPoor ||
      grade_of_error(factor_in(recent) / factor_in(earlier) - 1) != Verdict::Grade::kPoor)
    return;
  findings.warn(kBacktestDrifted,
                {recent.mean_queued(kSimulated), recent.mean_queued(kRecorded), earlier.error(kSimulated).value_or(0)},
                {weeks[weeks.size() - kRecentWeeks].name});
}

void judge_backtest(Runner& runner, const LoadedScenario& site, const Trace& trace, const Reliance& reliance,
                    Findings& findings) {
  using enum BacktestSlice::Side;
  // A trace in which no job waited gives its submissions as starts, and has recorded no queue.
  if (std::ranges::all_of(
          trace.jobs, [](const Job& job) { return job.recorded_start == kNever || job.recorded_start == job.submit; }))
    return;
  try {
    const Backtest backtest = backtest_of(runner, site, trace);
    const Verdict verdict = verdict_on(backtest, {});
    const double replayed = backtest.overall.mean_queued(kSimulated);
    const double recorded = backtest.overall.mean_queued(kRecorded);
    if (verdict.grade == Verdict::Grade::kPoor) {
      const bool mean_hides_it = std::abs(replayed - recorded) < 0.35 * recorded;
      findings.add({kSiteFailsBacktest,
                    reliance.turns_on_waits ? Severity::kWarning : Severity::kNote,
                    {replayed, recorded, mean_hides_it ? 1.0 : 0.0}});
    } else if (verdict.grade != Verdict::Grade::kUntested) {
      findings.note(kSiteBacktested, {replayed, recorded, verdict.threshold});
    }
    judge_drift(backtest, findings);
    for (Finding finding : verdict.findings) {
      finding.severity = reliance.turns_on_bills ? Severity::kWarning : Severity::kNote;
      if (finding.code == kTariffDiffers) findings.add(finding);
    }
  } catch (const InputError& error) {
    findings.warn(kSiteNotBacktested, {}, {error.what()});
  }
}

/// A back-test of a learned site is on the jobs that it was fitted to, and so tells less than this.
void judge_learned(const config::Learned& learned, double error, const Reliance& reliance, Findings& findings) {
  const std::optional<double> held_out = held_out_error(learned);
  const bool is_weak = !held_out || grade_of_error(*held_out) == Verdict::Grade::kPoor;
  const Severity severity = is_weak && reliance.turns_on_waits ? Severity::kWarning : Severity::kNote;
  if (!held_out) return findings.add({kSiteUntested, severity});
  findings.add({kSiteLearned,
                severity,
                {*held_out, std::max(1.0, 1.0 * learned.fits_size()), significant(error, 3), is_weak ? 1.0 : 0.0}});
}

void judge_resamples(const Sample& queued, Findings& findings) {
  constexpr double kLeastSeconds = 600;
  const double resampled = (queued.mean() * queued.count() - queued.recorded()) / (queued.count() - 1);
  if (queued.count() > 3 && resampled > 2 * queued.recorded() + kLeastSeconds)
    findings.warn(kResamplesUnlike, {resampled, queued.recorded()});
}

}  // namespace

std::vector<std::string> stand_ins_of(const config::Platform& platform) {
  std::set<std::string> devices;
  for (const config::NodeType& type : platform.node_types()) {
    devices.insert(type.cpu());
    for (const config::Accelerators& group : type.accelerators()) devices.insert(group.device());
  }
  std::erase_if(devices, [](const std::string& device) { return !is_stand_in(device); });
  return {devices.begin(), devices.end()};
}

Findings judge_evidence(Runner& runner, const LoadedScenario& site, const Comparison& baseline,
                        const Reliance& reliance) {
  // Below this, the demand for GPUs is itself in doubt.
  constexpr double kHardlyBusy = 0.1;
  const config::Workload& workload = site.message.workload();
  const uint32_t replicates = runner.study().message.replicates();
  Findings findings;
  for (Finding finding : baseline.findings) {
    if (finding.code == kIdleGpus && reliance.buys_gpus && finding.figures.at(0) < kHardlyBusy)
      finding.severity = Severity::kStop;
    if (finding.code == kGpusNotRecorded && reliance.is_about_gpus) finding.severity = Severity::kStop;
    if (finding.code == kTargetEmpty && reliance.meets_targets) finding.severity = Severity::kStop;
    // `judge_replays` says this of every variant at once.
    if (finding.code == kWorkNotRun) finding.severity = Severity::kNote;
    findings.add(finding);
  }
  if (workload.trace().empty()) {
    judge_count(1.0 * workload.jobs() * replicates, reliance, findings);
    // Folders of release 0.1 have this only as a sentence.
    if (!findings.has(kStoredNote)) findings.note(kSynthetic);
  } else {
    const Trace& trace = runner.trace_of(site);
    judge_size(trace, workload.keep_gaps(), reliance, findings);
    if ((reliance.turns_on_waits || reliance.turns_on_bills) && !site.message.platform().has_learned())
      judge_backtest(runner, site, trace, reliance, findings);
    if (reliance.turns_on_waits) judge_resamples(baseline["mean_queued_s"].own, findings);
  }
  if (std::vector<std::string> devices = stand_ins_of(site.message.platform());
      reliance.turns_on_devices && !devices.empty())
    findings.warn(kStandInDevices, {}, std::move(devices));
  if (site.message.platform().has_learned())
    judge_learned(site.message.platform().learned(), runner.error_in_waits(), reliance, findings);
  if (replicates == 1) findings.warn(kOneReplicate);
  if (const std::string made_by = runner.manifest().version(); made_by != version())
    findings.note(kOtherVersion, {}, {made_by});
  return findings;
}

Findings judge_replays(const Runner& runner, const std::vector<const Comparison*>& comparisons) {
  Findings findings;
  std::map<std::string, std::vector<std::string>> failures;
  for (const Variant& variant : runner.variants()) {
    if (!variant.error.empty())
      failures.try_emplace(variant.error, 1, variant.error).first->second.push_back(variant.name);
  }
  for (const auto& [error, names] : failures) findings.warn(kVariantsFailed, {}, names);

  Finding losing{kVariantsLoseWork, Severity::kWarning, {0}};
  Finding short_of_work{kWorkNeverRan, Severity::kWarning, {0}};
  Finding growing{kQueuesGrow, Severity::kWarning};
  for (const Comparison* comparison : comparisons) {
    const std::string& name = runner.variants()[comparison->id].name;
    const auto add = [&](Finding& finding, double share) {
      finding.names.push_back(name);
      finding.figures[0] = std::max(finding.figures[0], share);
    };
    const Compared& unrun = (*comparison)["rejected_share"];
    if (comparison->runs_less()) {
      add(losing, comparison->lost_share());
    } else if (unrun.own.mean() > kLeastLostShare) {
      add(short_of_work, unrun.own.mean());
    }
    for (const Finding& finding : comparison->findings) {
      if (finding.code == kMayNeedFp64 && !findings.has(kMayNeedFp64)) findings.add(finding);
    }
    if (!comparison->growing_queues().empty()) growing.names.push_back(name);
  }
  for (const Finding& finding : {losing, short_of_work, growing}) {
    if (!finding.names.empty()) findings.add(finding);
  }
  return findings;
}

}  // namespace tercel
