#pragma once

#include "sim/scheduling/scheduler_type.h"

namespace tercel {

// The priority and placement must outlive the scheduler.

std::unique_ptr<Scheduler> make_fcfs(Priority& priority, const Placement& placement);
std::unique_ptr<Scheduler> make_easy(Priority& priority, const Placement& placement, bool is_shortest_first = false);

/// EASY in order of submission, without gates, where `only_counts_cores`. A whole run of Curie's log is 2.7 times as
/// fast with it.
std::unique_ptr<Scheduler> make_pool_easy();
bool only_counts_cores(const Platform& platform, const Requests& requests);

}  // namespace tercel
