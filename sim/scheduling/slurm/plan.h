#pragma once

#include <map>
#include <vector>

#include "sim/scheduling/slurm/calendar.h"
#include "sim/scheduling/slurm/forecast.h"

namespace tercel {

/// The whole nodes that one backfill pass reserves for waiting jobs.
class BackfillPlan {
 public:
  BackfillPlan(const Platform& platform, const Calendar& calendar, Forecast& forecast)
      : settings_(platform.scheduler.slurm),
        calendar_(calendar),
        forecast_(forecast),
        reserved_(platform.node_count()),
        first_on_(platform.node_count()) {}

  void clear();
  /// Reserves the earliest nodes that Slurm would find within its window, if it finds any.
  /// True if any of them is in `watched`.
  bool reserve(const Cluster& cluster, OptionId option, const NodeSet& watched);

  /// Takes out of `nodes` those that are reserved from `end` or sooner.
  void close(Time end, NodeSet& nodes) const;
  /// Whose reservation of any of `nodes` begins first. Requires that there is one.
  [[nodiscard]] JobId first_owner(const NodeSet& nodes) const;

 private:
  struct Slot {
    Time begin;
    Time end;
    /// Its part of `nodes_`.
    size_t first;
    size_t count;
  };
  [[nodiscard]] std::span<const NodeId> nodes_of(const Slot& slot) const {
    return std::span(nodes_).subspan(slot.first, slot.count);
  }
  /// Sets `allowed_` to the nodes that are open from `from` for `length`, and returns when more may be.
  Time find_open(const Shape& shape, Time from, Duration length);
  [[nodiscard]] bool are_chosen_open(const Shape& shape, Time begin, Time end);
  void add(JobId job, Time begin, Time end);

  const SlurmSettings& settings_;
  const Calendar& calendar_;
  Forecast& forecast_;
  std::vector<Slot> slots_;
  std::vector<NodeId> nodes_;
  NodeSet reserved_;
  /// By node, if it is reserved.
  std::vector<std::pair<Time, JobId>> first_on_;
  /// By shape and length: where the last search ended, and the next may begin.
  std::map<std::pair<ShapeId, Duration>, Time> searched_to_;
  NodeSet allowed_;
  std::vector<NodeId> chosen_;
  mutable NodeSet common_;
};

}  // namespace tercel
