#pragma once

#include "sim/studies/sweep.h"
#include "tools/report/report.h"

namespace tercel {

Report sweep_report(const Runner& runner, const Sweep& sweep);

}  // namespace tercel
