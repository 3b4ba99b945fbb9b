#pragma once

#include "sim/studies/price/price.h"
#include "tools/report/report.h"

namespace tercel {

Report price_report(const Runner& runner, const PriceStudy& price);

}  // namespace tercel
