#pragma once

#include "sim/studies/size/size.h"
#include "tools/report/report.h"

namespace tercel {

Report size_report(const Runner& runner, const Sizing& sizing);

}  // namespace tercel
