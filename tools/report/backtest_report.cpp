#include "tools/report/backtest_report.h"

#include <fmt/core.h>

#include "base/text.h"
#include "sim/scenario/manifest.h"
#include "sim/scheduling/policies.h"
#include "workloads/calendar.h"

namespace tercel {
namespace {

using enum BacktestSlice::Side;

constexpr size_t kMostGroups = 60;

Chart queue_chart(const std::string& heading, const std::vector<BacktestSlice>& groups) {
  double longest = 0;
  for (const BacktestSlice& group : groups)
    longest = std::max({longest, group.mean_queued(kRecorded), group.mean_queued(kSimulated)});
  const auto [unit, seconds] = longest > 7200  ? std::pair("hours", 3600)
                               : longest > 300 ? std::pair("minutes", 60)
                                               : std::pair("seconds", 1);
  Chart chart{.kind = groups.size() > 8 ? Chart::Kind::kBars : Chart::Kind::kColumns,
              .x_label = heading,
              .y_label = fmt::format("Mean time queued ({})", unit),
              .series = {{"Recorded"}, {"Replay"}, {"Plain FCFS"}}};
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
  report.add_table(
      {heading, "Utilisation: recorded", "Replay", "FCFS", "Bill (" + currency + "): recorded", "Replay", "FCFS"},
      rows);
}

}  // namespace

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
                       const std::vector<std::string>& notes) {
  const Platform& platform = simulated.prepared.platform;
  Report report(fmt::format("Tercel backtest: {}, {} scheduler", platform.name, name_of(platform.scheduler)));
  report.add_answer(verdict.answer);
  report.add_list(verdict.reasons);
  report.add_heading("Overall");
  report.add_text(
      fmt::format("Jobs submitted in the window, {}. Time queued leaves out holds, begin times and dependencies. "
                  "Utilisation is within the window, and of the whole machine except by partition.",
                  window_text(backtest, simulated.prepared.trace)));
  add_tables(report, "Jobs of", {backtest.overall}, platform.tariff.currency);
  for (auto [by, groups] : backtest.breakdowns) {
    report.add_heading("By " + by);
    if (groups.size() > kMostGroups) report.add_text(fmt::format("The first {}; comparison.csv has all.", kMostGroups));
    groups.resize(std::min(groups.size(), kMostGroups));
    const std::string heading = by == "size" ? "Size" : by == "week" ? "Week from" : "Partition";
    if (groups.size() > 1) report.add_chart(queue_chart(heading, groups));
    add_tables(report, heading, groups, platform.tariff.currency);
  }
  report.add_heading("Notes");
  report.add_list(notes);
  report.add_text(fmt::format(
      "Tercel {}. `tercel explain` on this folder says why any job waited, and `tercel run` on its manifest.json "
      "repeats the replay, with --set for a what-if.",
      version()));
  return report;
}

}  // namespace tercel
