#pragma once

#include "sim/studies/size/size.h"
#include "tools/studies/summary.h"

namespace tercel {

/// summary.json, but for its findings.
Json summary_of(const Runner& runner, const Sizing& sizing);

}  // namespace tercel
