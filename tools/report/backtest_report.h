#pragma once

#include "sim/results/verdict.h"
#include "tools/report/report.h"

namespace tercel {

/// "partition", "size" or "week".
std::string name_of(Backtest::Breakdown::By by);
std::string name_of(Verdict::Grade grade);
/// How far apart the replay and the record are, and what follows.
std::string answer_of(const Backtest& backtest, const Verdict& verdict);

/// A header, and a row for each group: its jobs, and its mean time queued on each side.
std::vector<Report::Row> queue_table(const std::string& heading, const std::vector<BacktestSlice>& groups);

/// From when to when it scores jobs.
std::string window_text(const Backtest& backtest, const Trace& trace);

/// `findings` are the verdict's, but for its first, and then the replay's.
Report backtest_report(const Backtest& backtest, const Verdict& verdict, const Run& simulated,
                       const Findings& findings);

}  // namespace tercel
