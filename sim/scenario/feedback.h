#pragma once

#include "sim/scenario/prepare.h"

namespace tercel {

/// Replays the jobs with users who wait for results, and gives the trace the submissions that came of it. A plain
/// replay of those repeats that one, so all results and tools work as they do for any trace. The jobs must be projected
/// again.
void apply_feedback(Prepared& prepared);

}  // namespace tercel
