#pragma once

#include "sim/studies/procure/procure.h"
#include "tools/report/report.h"

namespace tercel {

Report procure_report(const Runner& runner, const Procurement& procurement);

}  // namespace tercel
