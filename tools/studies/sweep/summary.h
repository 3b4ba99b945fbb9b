#pragma once

#include "sim/studies/sweep.h"
#include "tools/studies/summary.h"

namespace tercel {

/// summary.json, but for its findings.
Json summary_of(const Runner& runner, const Sweep& sweep);

}  // namespace tercel
