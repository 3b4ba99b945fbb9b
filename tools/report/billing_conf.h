#pragma once

#include "sim/studies/price/price.h"

namespace tercel {

/// The lines to deploy. The file travels without the report, so its comments say how far to trust them and how to use
/// them.
std::string billing_conf(const PriceStudy& price);

}  // namespace tercel
