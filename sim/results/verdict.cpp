#include "sim/results/verdict.h"

#include <cmath>

#include "base/text.h"

namespace tercel {
namespace {

using enum BacktestSlice::Side;
using enum Finding::Code;

/// Two runs of a real Slurm on one workload differ by up to this much.
constexpr double kNoise = 0.15;
constexpr double kFair = 0.35;
constexpr double kFewJobs = 100;

double gap_in(const BacktestSlice& group) {
  return std::abs(group.sides[kSimulated].queued_seconds - group.sides[kRecorded].queued_seconds);
}

/// Errors of opposite sign hide in a mean. This adds up their sizes, in the breakdown where that is most.
double grouped_error(const Backtest& backtest) {
  double most = 0;
  for (const Backtest::Breakdown& breakdown : backtest.breakdowns) {
    double total = 0;
    for (const BacktestSlice& group : breakdown.groups) total += gap_in(group);
    most = std::max(most, total / backtest.overall.sides[kRecorded].queued_seconds);
  }
  return most;
}

/// How far the timers' phase alone moves the mean, as a share of the least.
double measured_noise(const Backtest& backtest) {
  if (backtest.phases.empty()) return 0;
  const auto [least, most] = std::ranges::minmax(backtest.phases);
  return least > 0 ? most / least - 1 : 0;
}

void add_weak_groups(const Backtest& backtest, Findings& findings) {
  constexpr size_t kMostNamed = 5;
  std::vector<std::pair<Backtest::Breakdown::By, const BacktestSlice*>> weak;
  for (const auto& [by, groups] : backtest.breakdowns) {
    for (const BacktestSlice& group : groups) {
      const bool matters =
          group.jobs >= 20 && gap_in(group) / group.jobs > 0.1 * backtest.overall.mean_queued(kRecorded);
      if (groups.size() > 1 && matters && std::abs(group.error(kSimulated).value_or(1)) > kFair)
        weak.emplace_back(by, &group);
    }
  }
  std::ranges::stable_sort(weak, std::greater(), [](const auto& one) { return gap_in(*one.second); });
  weak.resize(std::min(weak.size(), kMostNamed));
  for (const auto& [by, group] : weak) {
    findings.note(kWeakGroup, {static_cast<double>(by), group->mean_queued(kSimulated), group->mean_queued(kRecorded)},
                  {group->name});
  }
}

/// In each breakdown, the group with most of the error.
void add_furthest_off(const Backtest& backtest, Findings& findings) {
  for (const auto& [by, groups] : backtest.breakdowns) {
    double total = 0;
    for (const BacktestSlice& group : groups) total += gap_in(group);
    if (groups.size() < 2 || total == 0) continue;
    const BacktestSlice& worst = *std::ranges::max_element(groups, {}, gap_in);
    findings.warn(kFurthestOff,
                  {static_cast<double>(by), significant(gap_in(worst) / total, 2), worst.mean_queued(kSimulated),
                   worst.mean_queued(kRecorded)},
                  {worst.name});
  }
}

void add_waits(const Backtest& backtest, double error, Findings& findings) {
  const BacktestSlice& all = backtest.overall;
  const double baseline = all.error(kBaseline).value_or(0);
  findings.note(kAgainstFcfs, {all.mean_queued(kBaseline), baseline, std::abs(baseline) <= error ? 1.0 : 0.0});
  if (backtest.phases.size() > 1) {
    const auto [least, most] = std::ranges::minmax(backtest.phases);
    findings.note(kTimerPhases, {static_cast<double>(backtest.phases.size() - 1), least, most});
  }
  add_weak_groups(backtest, findings);
}

void add_bills(const Backtest& backtest, Findings& findings) {
  const BacktestSlice& all = backtest.overall;
  const std::vector<std::string>& wrong = backtest.misbilled;
  if (backtest.allocations_checked == 0) {
    findings.note(kTariffUnchecked);
  } else if (wrong.empty()) {
    findings.note(kTariffAgrees, {backtest.allocations_checked});
  } else {
    findings.warn(kTariffDiffers, {static_cast<double>(wrong.size()), backtest.allocations_checked}, {wrong[0]});
  }
  if (all.sides[kRecorded].charge > 0) {
    findings.note(kBillCompared, {all.sides[kSimulated].charge / all.sides[kRecorded].charge - 1,
                                  all.utilisation(kSimulated), all.utilisation(kRecorded)});
  }
}

}  // namespace

Verdict::Grade grade_of_error(double error) {
  using Grade = Verdict::Grade;
  return std::abs(error) <= kNoise ? Grade::kClose : std::abs(error) <= kFair ? Grade::kFair : Grade::kPoor;
}

Verdict verdict_on(const Backtest& backtest, const Platform& platform) {
  using Grade = Verdict::Grade;
  const BacktestSlice& all = backtest.overall;
  const double error = std::abs(all.error(kSimulated).value_or(0));
  const double left_out = backtest.jobs_left_out / (backtest.jobs_left_out + all.jobs);
  const double grouped = all.error(kSimulated) ? grouped_error(backtest) : kUnlimited;
  // Up to the next whole percent, so that even its rounding is not below what was measured.
  const auto threshold_from = [&](double least) {
    return std::ceil(100 * std::max(least, measured_noise(backtest)) - 1e-9) / 100;
  };
  Verdict verdict;
  Findings& findings = verdict.findings;
  if (std::max(all.mean_queued(kRecorded), all.mean_queued(kSimulated)) <= 0.02 * backtest.mean_run_seconds) {
    findings.warn(kBacktestHardlyQueued);
  } else if (all.jobs < kFewJobs) {
    findings.add({kBacktestTooFewJobs, Severity::kStop, {kFewJobs}});
  } else if (error <= kNoise && grouped <= kFair && left_out <= 0.01) {
    verdict = {Grade::kClose, threshold_from(kNoise)};
    findings.note(kBacktestClose, {verdict.threshold});
  } else if (error <= kFair && grouped <= 2 * kFair && left_out <= 0.05) {
    verdict = {Grade::kFair, threshold_from(std::max(kFair, grouped))};
    findings.note(kBacktestFair, {verdict.threshold});
  } else {
    verdict.grade = Grade::kPoor;
    findings.warn(kBacktestPoor);
    add_furthest_off(backtest, findings);
  }
  if (verdict.grade != Grade::kUntested && grouped > kFair && grouped > 1.5 * error && grouped != kUnlimited)
    findings.note(kErrorsCancel, {significant(grouped, 2)});
  if (left_out > 0)
    findings.add(
        {kJobsLeftOut, left_out > 0.01 ? Severity::kWarning : Severity::kNote, {backtest.jobs_left_out, left_out}});
  add_waits(backtest, error, findings);
  if (verdict.grade == Grade::kFair || verdict.grade == Grade::kPoor)
    findings.note(kUsualCauses, {platform.unmodelled.empty() ? 0.0 : 1.0});
  add_bills(backtest, findings);
  findings.note(kRecordedHardwareOnly);
  return verdict;
}

void lower_to_held_out(Verdict& verdict, std::optional<double> held_out_error) {
  using Grade = Verdict::Grade;
  const Grade grade = held_out_error ? grade_of_error(*held_out_error) : Grade::kUntested;
  if (verdict.grade >= std::min(grade, Grade::kPoor)) return;
  verdict.grade = grade;
  verdict.threshold = grade == Grade::kFair ? std::max(kFair, verdict.threshold) : kUnlimited;
  verdict.findings.at(0) = grade == Grade::kFair
                               ? Finding{kBacktestFair, Severity::kNote, {verdict.threshold}}
                               : Finding{kBacktestOnlyFitted, Severity::kWarning, {held_out_error ? 0.0 : 1.0}};
}

}  // namespace tercel
