#pragma once

#include "sim/studies/procure/procure.h"
#include "tools/report/report.h"

namespace tercel {

/// A section in which the reader changes prices, the cost of power, the service life or demand. It holds the replays,
/// and decision.js ranks the offers from them.
void add_what_if(Report& report, const Procurement& procurement);

}  // namespace tercel
