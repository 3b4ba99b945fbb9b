#pragma once

#include "sim/accounting/usage.h"

namespace tercel {

/// What the platform's tariff charges. Parts of an allocation that fall under different rates are charged apart.
double charge_for(const Platform& platform, const Usage& usage, Duration length, double joules);

}  // namespace tercel
