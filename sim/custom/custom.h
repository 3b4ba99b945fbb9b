#pragma once

#include <memory>

#include "sim/engine/scheduler.h"
#include "sim/scheduling/placement.h"

namespace tercel {

/// Runs a user's policy, in this process or in a child. Whatever it does wrong is an InputError.
std::unique_ptr<Scheduler> make_custom(const CustomSettings& settings, const Placement& placement, uint64_t seed);

}  // namespace tercel
