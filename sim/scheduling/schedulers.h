#pragma once

#include <memory>

#include "sim/engine/scheduler.h"
#include "sim/scheduling/placement.h"
#include "sim/scheduling/priority.h"

namespace tercel {

// docs/scheduling.md states each rule. The priority and placement must outlive the scheduler.

std::unique_ptr<Scheduler> make_fcfs(Priority& priority, const Placement& placement);
std::unique_ptr<Scheduler> make_easy(Priority& priority, const Placement& placement, bool is_shortest_first = false);
/// EASY in order of submission, without gates, where `only_counts_cores`. It is several times as fast.
std::unique_ptr<Scheduler> make_pool_easy();
bool only_counts_cores(const Platform& platform, const Requests& requests);
std::unique_ptr<Scheduler> make_classical_conservative();
std::unique_ptr<Scheduler> make_conservative(Priority& priority, const Placement& placement, size_t plan_depth);
std::unique_ptr<Scheduler> make_slurm(const Platform& platform, const Requests& requests, Priority& priority,
                                      const Placement& placement, uint64_t seed);

}  // namespace tercel
