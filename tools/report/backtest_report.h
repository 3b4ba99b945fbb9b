#pragma once

#include "sim/results/verdict.h"
#include "tools/report/report.h"

namespace tercel {

/// A header, and a row for each group: its jobs, and its mean time queued on each side.
std::vector<Report::Row> queue_table(const std::string& heading, const std::vector<BacktestSlice>& groups);

/// From when to when it scores jobs.
std::string window_text(const Backtest& backtest, const Trace& trace);

Report backtest_report(const Backtest& backtest, const Verdict& verdict, const Run& simulated,
                       const std::vector<std::string>& notes);

}  // namespace tercel
