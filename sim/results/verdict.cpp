#include "sim/results/verdict.h"

#include <fmt/format.h>

#include <cmath>

#include "base/text.h"

namespace tercel {
namespace {

using enum BacktestSlice::Side;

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

void add_weak_groups(const Backtest& backtest, std::vector<std::string>& reasons) {
  constexpr size_t kMostNamed = 5;
  std::vector<std::pair<double, std::string>> weak;
  for (const auto& [by, groups] : backtest.breakdowns) {
    for (const BacktestSlice& group : groups) {
      const bool matters =
          group.jobs >= 20 && gap_in(group) / group.jobs > 0.1 * backtest.overall.mean_queued(kRecorded);
      if (groups.size() == 1 || !matters || std::abs(group.error(kSimulated).value_or(1)) <= kFair) continue;
      const std::string name = by == "size"                     ? "jobs of " + group.name
                               : group.name.starts_with("week") ? group.name
                                                                : by + " " + printable(group.name);
      weak.emplace_back(-gap_in(group),
                        fmt::format("{} ({} for {})", name, readable_seconds(group.mean_queued(kSimulated)),
                                    readable_seconds(group.mean_queued(kRecorded))));
    }
  }
  std::ranges::sort(weak);
  std::vector<std::string> names;
  for (size_t i = 0; i < std::min(kMostNamed, weak.size()); ++i) names.push_back(weak[i].second);
  if (!weak.empty())
    reasons.push_back(fmt::format("Do not rely on the waits of {}{}.", fmt::join(names, ", "),
                                  weak.size() > kMostNamed ? ", and others" : ""));
}

void add_waits(const Backtest& backtest, double error, std::vector<std::string>& reasons) {
  const BacktestSlice& all = backtest.overall;
  const double baseline = all.error(kBaseline).value_or(0);
  reasons.push_back(
      fmt::format("Plain FCFS gives {} ({}){}.", readable_seconds(all.mean_queued(kBaseline)), signed_percent(baseline),
                  std::abs(baseline) <= error
                      ? ", which is no worse, so this trace does not show that the site's policy is captured"
                      : ""));
  if (backtest.phases.size() > 1) {
    const auto [least, most] = std::ranges::minmax(backtest.phases);
    const std::string low = readable_seconds(least);
    const std::string high = readable_seconds(most);
    reasons.push_back(fmt::format(
        "With Slurm's timers in {} other phases, which no trace records, the replay's mean {}.",
        backtest.phases.size() - 1, low == high ? "is still " + low : "lies between " + low + " and " + high));
  }
  add_weak_groups(backtest, reasons);
}

void add_bills(const Backtest& backtest, std::vector<std::string>& reasons) {
  const auto& sides = backtest.overall.sides;
  const std::vector<std::string>& wrong = backtest.misbilled;
  if (backtest.allocations_checked == 0) {
    reasons.emplace_back(
        "The tariff is not checked: the trace has no `billing` of Slurm's to hold it to, so the recorded bill is the "
        "tariff's own.");
  } else if (wrong.empty()) {
    reasons.push_back(fmt::format("The tariff gives Slurm's own billing for {0} of {0} recorded allocations.",
                                  readable(backtest.allocations_checked)));
  } else {
    reasons.push_back(
        fmt::format("Do not rely on bills: the tariff differs from Slurm's own billing for {} of {}, such as job {}. "
                    "Have its weights changed?",
                    readable(static_cast<double>(wrong.size())), counted(backtest.allocations_checked, "allocation"),
                    printable(wrong[0])));
  }
  if (sides[kRecorded].charge > 0) {
    reasons.push_back(fmt::format(
        "The replay's bill differs from the recorded one by {}, and its utilisation is {} for {}.",
        signed_percent(sides[kSimulated].charge / sides[kRecorded].charge - 1),
        percent(backtest.overall.utilisation(kSimulated)), percent(backtest.overall.utilisation(kRecorded))));
  }
}

}  // namespace

std::string signed_percent(std::optional<double> share) {
  if (!share) return "none";
  return std::abs(*share) < 0.0005 ? "0%" : fmt::format("{:+.{}f}%", 100 * *share, std::abs(*share) < 0.1 ? 1 : 0);
}

Verdict verdict_on(const Backtest& backtest, const Platform& platform) {
  const BacktestSlice& all = backtest.overall;
  const double error = std::abs(all.error(kSimulated).value_or(0));
  const double left_out = backtest.jobs_left_out / (backtest.jobs_left_out + all.jobs);
  const bool hardly_queued =
      std::max(all.mean_queued(kRecorded), all.mean_queued(kSimulated)) <= 0.02 * backtest.mean_run_seconds;
  Verdict verdict{.answer = fmt::format(
                      "The replay queues {} for {} on average, and the record for {}{}. ", counted(all.jobs, "job"),
                      readable_seconds(all.mean_queued(kSimulated)), readable_seconds(all.mean_queued(kRecorded)),
                      all.error(kSimulated) ? " (" + signed_percent(all.error(kSimulated)) + ")" : "")};
  const double grouped = all.error(kSimulated) ? grouped_error(backtest) : kUnlimited;
  if (all.jobs < kFewJobs || hardly_queued) {
    verdict.grade = "untested";
    verdict.answer += hardly_queued ? "Jobs hardly queued, so this says little of a what-if in which they would."
                                    : "That is too few jobs to say how far what-ifs can be trusted.";
  } else if (error <= kNoise && grouped <= kFair && left_out <= 0.01) {
    verdict.grade = "close";
    verdict.answer +=
        "That is as close as two runs of Slurm itself: trust a what-if on this site where it moves the mean by more "
        "than 15%.";
  } else if (error <= kFair && grouped <= 2 * kFair && left_out <= 0.05) {
    verdict.grade = "fair";
    verdict.answer += fmt::format(
        "Use what-ifs on this site to rank options that differ by more than {:.0f}%, but not to promise a wait.",
        100 * std::max(kFair, grouped));
  } else {
    verdict.grade = "poor";
    verdict.answer += "Do not trust this site's what-ifs for waits: the replay misses something that decided them.";
  }
  std::vector<std::string>& reasons = verdict.reasons;
  if (verdict.grade != "untested" && grouped > kFair && grouped > 1.5 * error && grouped != kUnlimited)
    reasons.push_back(fmt::format(
        "Errors in partitions, sizes or weeks partly cancel in that mean; their sizes add up to {:.0f}% of it.",
        100 * grouped));
  if (left_out > 0) {
    reasons.push_back(
        fmt::format("{} that really ran ({}) never started in the replay, and are left out; the notes say why.",
                    counted(backtest.jobs_left_out, "job"), percent(left_out)));
  }
  add_waits(backtest, error, reasons);
  if (verdict.grade == "fair" || verdict.grade == "poor") {
    reasons.push_back(
        fmt::format("Usual causes: nodes that were down or reserved, a configuration that has changed, limits, budgets "
                    "or shares that were not today's{}.",
                    platform.unmodelled.empty() ? "" : ", and the settings that the notes list as not modelled"));
  }
  add_bills(backtest, reasons);
  reasons.emplace_back(
      "This tests the scheduler and the tariff on the recorded hardware. It says nothing of run times on other "
      "hardware.");
  return verdict;
}

}  // namespace tercel
