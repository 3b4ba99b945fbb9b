#pragma once

#include "sim/studies/sweep.h"
#include "tools/report/report.h"

namespace tercel {

Report sweep_report(const Runner& runner, const Sweep& sweep);
/// Its variants under each scenario of demand, if they differ in capacity.
void add_demand_table(Report& report, const Runner& runner, const Sweep& sweep);

}  // namespace tercel
