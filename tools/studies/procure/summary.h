#pragma once

#include "sim/studies/procure/procure.h"
#include "tools/studies/summary.h"

namespace tercel {

/// summary.json, but for its findings.
Json summary_of(const Runner& runner, const Procurement& procurement);

}  // namespace tercel
