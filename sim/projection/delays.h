#pragma once

#include "sim/projection/project.h"

namespace tercel {

/// Gives each job its hold and its place in a chain. The draws go by the job's id, so variants of a study share them.
void draw_delays(const Trace& trace, const Friction& friction, uint64_t seed, Projected& projected);

}  // namespace tercel
