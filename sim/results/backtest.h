#pragma once

#include <array>
#include <string>
#include <vector>

#include "sim/results/run.h"

namespace tercel {

namespace config {
class Workload;
}

/// Some jobs as they were recorded, as they were replayed, and under plain FCFS.
struct BacktestSlice {
  enum Side { kRecorded, kSimulated, kBaseline };
  struct Sums {
    /// Over the jobs that were submitted in the window, and that started on every side.
    double queued_seconds = 0;
    double wait_seconds = 0;
    double charge = 0;
    /// Held within the window, by any job of the group.
    double node_hours = 0;
  };
  std::string name;
  double jobs = 0;
  /// What utilisation is a share of.
  double offered_node_hours = 0;
  std::array<Sums, 3> sides;

  [[nodiscard]] double mean_queued(Side side) const { return sides.at(side).queued_seconds / jobs; }
  [[nodiscard]] double mean_wait(Side side) const { return sides.at(side).wait_seconds / jobs; }
  [[nodiscard]] double utilisation(Side side) const {
    return offered_node_hours > 0 ? std::min(sides.at(side).node_hours / offered_node_hours, 1.0) : 0;
  }
  /// Of the mean time queued: 0.1 is a tenth too long. None if nothing was recorded as queued.
  [[nodiscard]] std::optional<double> error(Side side) const;
};

struct Backtest {
  struct Breakdown {
    /// Weeks go by their dates if the trace has any, and otherwise by their numbers.
    enum class By { kPartition, kSize, kDate, kWeekNumber };
    By by;
    std::vector<BacktestSlice> groups;
  };
  BacktestSlice overall;
  std::vector<Breakdown> breakdowns;
  /// The window runs from time zero to this.
  Time to;
  double mean_run_seconds = 0;
  /// Jobs of the window that really ran, but that the replay or its baseline never started.
  double jobs_left_out = 0;
  /// The mean time queued in each replay: this one, and those with Slurm's timers in other phases.
  std::vector<double> phases;

  /// Allocations for which the trace gives Slurm's own `billing`, and the ids of those where the tariff's differs.
  double allocations_checked = 0;
  std::vector<std::string> misbilled;
};

/// Sets the scenario to replay its trace as it was recorded, from when `as_recorded`, its bill, holds every job.
void open_as_recorded(const Prepared& as_recorded, config::Workload& workload);

/// `recorded` is the bill of the replay's trace. Jobs submitted from `to` on are not scored; kNever for none.
Backtest compare(const Run& recorded, const Run& simulated, Time to);

}  // namespace tercel
