#pragma once

#include "sim/studies/comparison.h"
#include "tools/report/report.h"

namespace tercel {

// A figure with its interval, as text and in a chart.

/// `12 min (9 min to 17 min)`; `none` if there is no value.
std::string text_of(const Estimate& estimate, Unit unit, const std::string& currency = {});
/// `8.1 to 9.4`; empty if there is no interval.
std::string interval_text(const Estimate& estimate);
/// `+12% (+8.0% to +16%)`, `same`, or `+1.2%, within noise`. Against a baseline of zero it is in `unit`.
std::string change_text(const Compared& compared, Unit unit);
/// The change as every report and summary gives it. What an account uses varies far more between replicates than what
/// it pays for that, so where a charge's amounts are within noise and its percentages are not, the interval is that of
/// the percentages.
Estimate change_of(const Compared& compared, Unit unit);
/// What the recorded trace itself gave, and its change from the baseline: `12 min (-8.0%)`.
std::string recorded_text(const Compared& compared, Unit unit);

void add_point(Chart::Series& series, const Estimate& estimate);
/// As a percentage, with its interval cut to what a share can be.
Estimate in_percent(const Estimate& share);

}  // namespace tercel
