#pragma once

#include <array>
#include <string_view>

#include "sim/results/metrics.h"
#include "sim/studies/row.pb.h"

namespace tercel {

namespace config {
class Study;
}

using StudyRow = stored::Row;

enum GroupFigure {
  kJobs,
  kCharge,
  kNodeHours,
  kCoreHours,
  kGpuHours,
  kMeanQueued,
  kMedianQueued,
  kP95Queued,
  kUnrun,
  kUnrunCharge,
  kPreemptions,
  kHoursLost,
  // Of partitions only.
  kUtilisation,
  kBacklogGrowth,
  // Of accounts only.
  kExhausted,
  kBothPricedHours,
  kBothReferenceHours,
  kGroupFigureCount
};
inline constexpr std::array<std::string_view, kGroupFigureCount> kGroupKeys{
    "jobs_started",        "charge",         "node_hours",       "core_hours",
    "gpu_hours",           "mean_queued_s",  "median_queued_s",  "p95_queued_s",
    "jobs_not_run",        "charge_not_run", "preemptions",      "hours_lost",
    "utilisation",         "backlog_growth", "budget_ran_out_s", "both_priced_hours",
    "both_reference_hours"};

/// A run's metrics, and those of each account, partition and group of the study's.
StudyRow row_of(const Run& run, const config::Study& study);

void add_figure(StudyRow& row, std::string_view key, std::string_view label, Metric::Unit unit, double value);
/// NaN if it has none.
double figure_of(const StudyRow& row, std::string_view key);

}  // namespace tercel
