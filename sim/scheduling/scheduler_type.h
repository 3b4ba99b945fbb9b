#pragma once

#include <memory>
#include <string_view>
#include <vector>

#include "sim/engine/scheduler.h"
#include "sim/scheduling/placement.h"
#include "sim/scheduling/priority.h"

namespace tercel {

/// What a scheduler is made from. All of it outlives the scheduler.
struct SchedulerParts {
  const Platform& platform;
  const Requests& requests;
  Priority& priority;
  const Placement& placement;
  bool has_gates = false;
  uint64_t seed = 0;
};

/// A kind of scheduler. docs/scheduling.md states each one's rule.
struct SchedulerType {
  std::unique_ptr<Scheduler> (*make)(const SchedulerParts&) = nullptr;
  /// A setting that it would not heed is refused.
  bool heeds_priority = true;
  bool heeds_scored_orders = true;
  bool heeds_estimates = true;
  bool heeds_shortest_first = false;
  bool heeds_placement = true;
  bool heeds_plan_depth = false;
  /// Otherwise it is not shown a job that closed nodes would keep out even of an idle machine.
  bool plans_past_closures = true;
  /// The table sets it.
  std::string_view name;
};

/// One for each `Scheduler.Kind` in policy.proto. That of EASY is what `SchedulerType easy_scheduler()` returns.
const std::vector<SchedulerType>& scheduler_types();

}  // namespace tercel
