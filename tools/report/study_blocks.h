#pragma once

#include "sim/studies/comparison.h"
#include "tools/report/report.h"

namespace tercel {

// What the reports of all studies say in the same way.

using Unit = Metric::Unit;
using Accounts = std::map<std::string, GroupComparison>;

/// `12 min ± 2 min`; `none` if there is no value.
std::string text_of(const Estimate& estimate, Unit unit, const std::string& currency = {});
/// `8.1 to 9.4`; empty if there is no interval.
std::string interval_text(const Estimate& estimate);
/// `+12.0% (+8.0% to +16.0%)`, `same`, or `+1.2%, within noise`. Against a baseline of zero it is in `unit`.
std::string change_text(const Compared& compared, Unit unit);
/// A name that is short enough for a table, with words for the empty one.
std::string account_text(const std::string& name);

void add_point(Chart::Series& series, const Estimate& estimate);
/// As a percentage, with its interval cut to what a share can be.
Estimate in_percent(const Estimate& share);
/// The unit in which a chart should show lengths of time of up to this: its seconds, and its name.
std::pair<double, std::string> time_unit_for(double seconds);

/// Queues that grow, and work that did not run, in some variants.
std::vector<std::string> doubts_about(const Runner& runner, const std::vector<const Comparison*>& comparisons);
/// Those, and what any reader of the study must know, such as failures.
std::vector<std::string> warnings_on(const Runner& runner, const std::vector<const Comparison*>& comparisons);
/// The method, the baseline's notes, and every assumed figure.
void add_basis(Report& report, const Runner& runner, const Comparison& baseline);

}  // namespace tercel
