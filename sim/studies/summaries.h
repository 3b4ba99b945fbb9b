#pragma once

#include <string>

#include "sim/studies/price/price.h"
#include "sim/studies/procure/procure.h"
#include "sim/studies/sweep.h"

namespace tercel {

/// Each kind of study's summary.json.
std::string summary_json(const Runner& runner, const Sweep& sweep);
std::string summary_json(const Runner& runner, const PriceStudy& price);
std::string summary_json(const Runner& runner, const Procurement& procurement);

}  // namespace tercel
