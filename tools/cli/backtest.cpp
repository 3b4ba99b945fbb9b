#include <fmt/core.h>

#include "base/csv.h"
#include "base/text.h"
#include "platforms/friction.h"
#include "sim/learning/reading.h"
#include "sim/results/jobs_csv.h"
#include "sim/scenario/load.h"
#include "sim/scenario/manifest.h"
#include "sim/scheduling/policies.h"
#include "tools/cli/commands.h"
#include "tools/cli/results_folder.h"
#include "tools/cli/terminal.h"
#include "tools/report/backtest_report.h"
#include "tools/report/finding_words.h"
#include "tools/summary/run_summary.h"
#include "workloads/calendar.h"

namespace tercel {
namespace {

using enum BacktestSlice::Side;

/// The one list of a group's figures, for JSON and CSV.
Json figures_of(const BacktestSlice& group) {
  Json figures{{"jobs", static_cast<int64_t>(group.jobs)}};
  for (const auto& [side, name] : {std::pair(kRecorded, "recorded"), {kSimulated, "simulated"}, {kBaseline, "fcfs"}}) {
    figures[fmt::format("{}_mean_queued_s", name)] = group.mean_queued(side);
    figures[fmt::format("{}_mean_wait_s", name)] = group.mean_wait(side);
    figures[fmt::format("{}_utilisation", name)] = group.utilisation(side);
    figures[fmt::format("{}_charge", name)] = group.sides.at(side).charge;
    if (side != kRecorded)
      figures[fmt::format("{}_error", name)] = group.error(side) ? Json(*group.error(side)) : Json();
  }
  return figures;
}

std::string comparison_csv(const Backtest& backtest) {
  std::string text = "by,group";
  const Json overall = figures_of(backtest.overall);
  for (const auto& figure : overall.items()) text += "," + figure.key();
  const auto add_row = [&](const std::string& by, const BacktestSlice& group) {
    text += "\n" + by + ",";
    append_csv_text(text, group.name);
    for (const Json& value : figures_of(group)) text += "," + (value.is_null() ? "" : value.dump());
  };
  add_row("all", backtest.overall);
  for (const auto& [by, groups] : backtest.breakdowns) {
    for (const BacktestSlice& group : groups) add_row(name_of(by), group);
  }
  return text + "\n";
}

/// The replay's own summary, with the comparison added.
Json summary_of(const Backtest& backtest, const Verdict& verdict, const Run& simulated, const Metrics& metrics) {
  Json summary = tercel::summary_of(simulated, metrics);
  Json& added = summary["backtest"] = {{"grade", name_of(verdict.grade)},
                                       {"answer", answer_of(backtest, verdict)},
                                       {"reasons", texts_of({verdict.findings.begin() + 1, verdict.findings.end()})},
                                       {"trusted_change", verdict.threshold},
                                       {"window", window_text(backtest, simulated.prepared.trace)}};
  added.update(figures_of(backtest.overall));
  added.update({{"jobs_left_out", static_cast<int64_t>(backtest.jobs_left_out)},
                {"mean_queued_s_by_phase", backtest.phases},
                {"allocations_checked", static_cast<int64_t>(backtest.allocations_checked)},
                {"allocations_misbilled", backtest.misbilled.size()}});
  for (const auto& [by, groups] : backtest.breakdowns) {
    for (const BacktestSlice& group : groups) added["by_" + name_of(by)][group.name] = figures_of(group);
  }
  return summary;
}

void print_backtest(const Backtest& backtest, const Verdict& verdict, const Run& simulated, const Findings& findings) {
  const Platform& platform = simulated.prepared.platform;
  fmt::print("Backtest of {}, {} scheduler, {}\n\n{}\n\n", printable(platform.name), name_of(platform.scheduler),
             window_text(backtest, simulated.prepared.trace), answer_of(backtest, verdict));
  print_findings(findings, Severity::kWarning);
  using enum Backtest::Breakdown::By;
  std::vector<BacktestSlice> groups{backtest.overall};
  for (const auto& [by, its_groups] : backtest.breakdowns) {
    if (its_groups.size() == 1) continue;
    for (const BacktestSlice& group : its_groups)
      groups.emplace_back(group).name = (by == kSize || by == kWeekNumber ? "" : name_of(by) + " ") + group.name;
  }
  print_table(queue_table("", groups));
  fmt::print("\n");
  print_findings(findings, Severity::kNote);
}

/// So that a what-if on the manifest which changes hardware projects from what the site had.
void keep_as_recorded(const config::Platform& site, config::Platform& recorded_on) {
  recorded_on = site;
  recorded_on.clear_accounts();
  recorded_on.clear_limits();
  recorded_on.clear_budgets();
}

/// Makes a learned site the fit whose replay has the median wait. The record has no say in that.
Findings take_median_fit(LoadedScenario& scenario, const History& history, const std::string& to) {
  config::Platform& site = *scenario.message.mutable_platform();
  const config::Platform written = site;
  const auto& fits = written.learned().fits();
  if (fits.size() < 2) return {};
  std::vector<double> waits;
  for (int fit = 0; fit < fits.size(); ++fit) {
    choose_fit(site = written, fit);
    const Prepared prepared = prepare(scenario, Purpose::kReplay, history);
    const Window scored{Time(),
                        to.empty() ? kNever : FieldPath("--to").blame([&] { return time_in(prepared.trace, to); })};
    Observer nobody;
    const Run run = run_replay(prepared, nobody);
    double jobs = 0;
    double& mean = waits.emplace_back();
    for (const Entry& entry : run.books.entries) {
      if (entry.is_last_run() && scored.contains(run.request_of(entry).submit))
        mean += (in_seconds(entry.queued) - mean) / ++jobs;
    }
  }
  const int median = static_cast<int>(median_fit(waits));
  choose_fit(site = written, median);
  // The first is the one that the site has.
  site.mutable_learned()->mutable_fits()->SwapElements(0, median);
  const auto [least, most] = std::ranges::minmax(waits);
  return {{Finding::Code::kFitsDiffer, Severity::kNote, {1.0 * fits.size(), least, most}, {fits[median].name()}}};
}

/// What the log shows that the site does not, and whether the site has seen these jobs, which may lower the verdict.
Findings judge_site(const config::Platform& site, const Run& bill, const Prepared& prepared, Verdict& verdict) {
  using enum Finding::Code;
  Findings findings;
  if (verdict.grade == Verdict::Grade::kPoor) {
    findings = what_learning_would_change(bill, site);
    for (Finding& finding : findings) finding.severity = Severity::kWarning;
    if (!site.has_learned()) findings.warn(kTryLearning);
  } else {
    findings = missing_partitions(bill.prepared);
  }
  if (!site.has_learned()) return findings;
  const config::Learned& learned = site.learned();
  const auto until = [&] { return time_in(prepared.trace, learned.until()); };
  const bool has_dates = learned.has_until() && prepared.trace.origin;
  if (has_dates && FieldPath("platform.learned.until").blame(until) <= Time()) return findings;
  const auto error = held_out_error(learned);
  lower_to_held_out(verdict, error);
  if (error)
    findings.add({kSeenInLearning, has_dates ? Severity::kWarning : Severity::kNote, {has_dates ? 0.0 : 1.0, *error}});
  return findings;
}

}  // namespace

void backtest_command(const BacktestOptions& options) {
  if (options.sources.scenario.empty() && options.sources.traces.empty())
    throw InputError("a backtest needs --trace and --platform, or a scenario");
  LoadedScenario scenario = load_scenario(options.sources);
  config::Workload& workload = *scenario.message.mutable_workload();
  if (!workload.has_recorded_on()) keep_as_recorded(scenario.message.platform(), *workload.mutable_recorded_on());
  check_out_folder(options.out, Results::kBacktest);

  History history = load_history(scenario);
  const std::string trace_name = history.name;
  const Prepared as_recorded = prepare(scenario, Purpose::kBill, history);
  if (!has_same_nodes(as_recorded.platform, *as_recorded.recorded_on))
    throw InputError(
        "a backtest is on the hardware that the trace came from, but the platform's differs from `recorded_on`");
  if (std::ranges::all_of(as_recorded.trace.jobs, [](const Job& job) { return job.recorded_start == kNever; }))
    throw InputError(trace_name, "no job has a recorded start, so there is nothing to compare with");
  if (!options.from.empty()) {
    workload.set_opens_at(options.from);
    scenario.locations.record(FieldPath("workload.opens_at"), "--from", true);
  }
  open_as_recorded(as_recorded, workload);
  const Findings of_fits = take_median_fit(scenario, history, options.to);
  const Prepared prepared = prepare(scenario, Purpose::kReplay, std::move(history));
  const Time to =
      options.to.empty() ? kNever : FieldPath("--to").blame([&] { return time_in(prepared.trace, options.to); });

  Observer nobody;
  const Run simulated = run_replay(prepared, nobody);
  const Run bill = run_bill(as_recorded);
  const Backtest backtest = compare(bill, simulated, to);
  Verdict verdict = verdict_on(backtest, prepared.platform);
  Findings of_site = judge_site(scenario.message.platform(), bill, prepared, verdict);
  of_site.add(of_fits);
  verdict.findings.insert(
      std::ranges::find(verdict.findings.begin() + 1, verdict.findings.end(), Severity::kNote, &Finding::severity),
      of_site.begin(), of_site.end());
  const Metrics metrics(simulated);
  Findings all = verdict.findings;
  all.add(metrics.findings());
  const Findings besides_answer(all.begin() + 1, all.end());
  const std::string summary = json_text(summary_of(backtest, verdict, simulated, metrics), all);
  if (!options.out.empty()) {
    OutputFolder folder(options.out);
    write_jobs_csv(simulated, folder.add("jobs.csv"));
    folder.add("comparison.csv").write(comparison_csv(backtest));
    folder.add("summary.json").write(summary);
    folder.add("manifest.json").write(manifest_json(scenario.message, prepared.trace));
    folder.add("report.html").write(backtest_report(backtest, verdict, simulated, besides_answer).html());
    folder.commit();
  }
  if (options.json) {
    fmt::print("{}", summary);
  } else {
    print_backtest(backtest, verdict, simulated, besides_answer);
    if (!options.out.empty()) fmt::print("Wrote {}\n", (std::filesystem::path(options.out) / "report.html").string());
  }
  end_with(all, options.is_strict);
}

}  // namespace tercel
