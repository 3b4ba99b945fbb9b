#pragma once

#include "sim/studies/targets.h"

namespace tercel {

/// Replays a site that has nodes to spare, and says why the target's jobs are late there. Years count from 1.
Finding why_target_is_missed(const config::Target& target, const Prepared& prepared, int nodes, int year, double share);

}  // namespace tercel
