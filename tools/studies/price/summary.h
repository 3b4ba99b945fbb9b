#pragma once

#include "sim/studies/price/price.h"
#include "sim/studies/tariff/tariff_study.h"
#include "tools/studies/summary.h"

namespace tercel {

/// summary.json, but for its findings.
Json summary_of(const Runner& runner, const PriceStudy& price);
Json summary_of(const Runner& runner, const TariffStudy& tariff);

}  // namespace tercel
