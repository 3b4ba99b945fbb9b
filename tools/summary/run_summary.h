#pragma once

#include "sim/results/metrics.h"
#include "tools/summary/json.h"

namespace tercel {

/// A run's summary.json, but for its findings.
Json summary_of(const Run& run, const Metrics& metrics);

}  // namespace tercel
