#pragma once

#include <memory>

#include "sim/engine/scheduler.h"
#include "sim/scheduling/placement.h"
#include "sim/scheduling/priority.h"

namespace tercel {

// docs/scheduling.md states each rule. The priority and placement must outlive the scheduler.

std::unique_ptr<Scheduler> make_fcfs(const Priority& priority, const Placement& placement);
std::unique_ptr<Scheduler> make_easy(const Priority& priority, const Placement& placement);
std::unique_ptr<Scheduler> make_conservative(const Priority& priority, const Placement& placement, size_t plan_depth);

}  // namespace tercel
