#include "tools/report/backtest_report.h"

#include <fmt/core.h>

#include "base/text.h"
#include "sim/scheduling/policies.h"
#include "tools/report/blocks.h"
#include "tools/report/finding_words.h"
#include "workloads/calendar.h"

namespace tercel {
namespace {

using enum BacktestSlice::Side;

constexpr size_t kMostGroups = 60;

/// By grade.
constexpr std::array kGradeHeadlines{"The replay is close to what happened.",
                                     "The replay is only roughly like what happened.",
                                     "The replay is far from what happened.", "This history cannot test the replay."};

void add_overall(Report& report, const BacktestSlice& all, const std::string& currency) {
  std::vector<Report::Row> rows{{"Mean time queued"}, {"Utilisation"}, {"Bill (" + currency + ")"}};
  for (const auto side : {kRecorded, kSimulated, kBaseline}) {
    rows[0].push_back(readable_seconds(all.mean_queued(side)));
    rows[1].push_back(percent(all.utilisation(side)));
    rows[2].push_back(readable(all.sides.at(side).charge));
  }
  report.add_table({counted(all.jobs, "job"), "Recorded", "Replay", "Plain FCFS"}, rows);
}

Chart queue_chart(const std::string& heading, const std::vector<BacktestSlice>& groups) {
  double longest = 0;
  for (const BacktestSlice& group : groups)
    longest = std::max({longest, group.mean_queued(kRecorded), group.mean_queued(kSimulated)});
  const auto [seconds, unit] = time_unit_for(longest);
  Chart chart{.kind = groups.size() > 8 ? Chart::Kind::kBars : Chart::Kind::kColumns,
              .x_label = heading,
              .y_label = fmt::format("Mean time queued ({})", unit),
              .series = {{"Recorded"}, {"Replay"}, {.name = "Plain FCFS", .is_muted = true}}};
  for (const BacktestSlice& group : groups) {
    chart.categories.push_back(group.name);
    for (const auto side : {kRecorded, kSimulated, kBaseline})
      chart.series[side].y.push_back(group.mean_queued(side) / seconds);
  }
  // A baseline far off the scale would flatten the two that matter, and the table has it.
  if (*std::ranges::max_element(chart.series[kBaseline].y) * seconds > 4 * longest) chart.series.pop_back();
  return chart;
}

void add_tables(Report& report, const std::string& heading, const std::vector<BacktestSlice>& groups,
                const std::string& currency) {
  std::vector<Report::Row> rows = queue_table(heading, groups);
  report.add_table(rows[0], {rows.begin() + 1, rows.end()});
  rows.clear();
  for (const BacktestSlice& group : groups) {
    Report::Row& row = rows.emplace_back(Report::Row{group.name});
    for (const auto side : {kRecorded, kSimulated, kBaseline}) row.push_back(percent(group.utilisation(side)));
    for (const auto side : {kRecorded, kSimulated, kBaseline}) row.push_back(readable(group.sides.at(side).charge));
  }
  report.add_table({heading, "Recorded utilisation", "In the replay", "By FCFS", "Recorded bill (" + currency + ")",
                    "In the replay", "By FCFS"},
                   rows);
}

}  // namespace

std::string name_of(Backtest::Breakdown::By by) {
  return std::array{"partition", "size", "week", "week"}.at(static_cast<size_t>(by));
}

std::string name_of(Verdict::Grade grade) {
  return std::array{"close", "fair", "poor", "untested"}.at(static_cast<size_t>(grade));
}

std::string answer_of(const Backtest& backtest, const Verdict& verdict) {
  const BacktestSlice& all = backtest.overall;
  return fmt::format("The replay queues {} for {} on average, and the record for {}{}. {}", counted(all.jobs, "job"),
                     readable_seconds(all.mean_queued(kSimulated)), readable_seconds(all.mean_queued(kRecorded)),
                     all.error(kSimulated) ? " (" + signed_percent(all.error(kSimulated)) + ")" : "",
                     text_of(verdict.findings.at(0)));
}

std::vector<Report::Row> queue_table(const std::string& heading, const std::vector<BacktestSlice>& groups) {
  std::vector<Report::Row> rows{{heading, "Jobs", "Queued: recorded", "Replay", "Error", "FCFS", "Error"}};
  for (const BacktestSlice& group : groups) {
    Report::Row& row = rows.emplace_back(
        Report::Row{group.name, readable(group.jobs), readable_seconds(group.mean_queued(kRecorded))});
    for (const auto side : {kSimulated, kBaseline}) {
      row.push_back(readable_seconds(group.mean_queued(side)));
      row.push_back(group.error(side) ? signed_percent(group.error(side)) : "");
    }
  }
  return rows;
}

std::string window_text(const Backtest& backtest, const Trace& trace) {
  if (!trace.origin)
    return fmt::format("{} from {} into the trace", readable_seconds(in_seconds(backtest.to)),
                       readable_seconds(-in_seconds(trace.jobs.front().submit) + 0.0));
  return fmt::format("{} to {}", date_in(trace, Time()), date_in(trace, backtest.to));
}

Report backtest_report(const Backtest& backtest, const Verdict& verdict, const Run& simulated,
                       const Findings& findings) {
  const Platform& platform = simulated.prepared.platform;
  Report report(fmt::format("Tercel backtest: {}, {} scheduler", platform.name, name_of(platform.scheduler)));
  report.add_answer(kGradeHeadlines.at(static_cast<size_t>(verdict.grade)), answer_of(backtest, verdict));
  add_warnings(report, findings);
  add_overall(report, backtest.overall, platform.tariff.currency);
  report.add_text(
      fmt::format("Jobs submitted in the window, {}. Time queued leaves out holds, begin times and dependencies. "
                  "Utilisation is within the window, and of the whole machine except by partition.",
                  window_text(backtest, simulated.prepared.trace)));
  report.add_list(texts_of({verdict.findings.begin() + 1, verdict.findings.end()}, Severity::kNote));
  for (auto [by, groups] : backtest.breakdowns) {
    if (groups.size() < 2) continue;
    report.add_heading("By " + name_of(by));
    if (groups.size() > kMostGroups) report.add_text(fmt::format("The first {}; comparison.csv has all.", kMostGroups));
    groups.resize(std::min(groups.size(), kMostGroups));
    const std::string heading = std::array{"Partition", "Size", "Week from", "Week"}.at(static_cast<size_t>(by));
    report.add_chart(queue_chart(heading, groups));
    add_tables(report, heading, groups, platform.tariff.currency);
  }
  add_basis(report,
            "`tercel explain` on this folder says why any job waited. `tercel run` on its manifest.json repeats the "
            "replay, with `--set` for a what-if.",
            texts_of({findings.begin() + std::ssize(verdict.findings) - 1, findings.end()}, Severity::kNote));
  return report;
}

}  // namespace tercel
