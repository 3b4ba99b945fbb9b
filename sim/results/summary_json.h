#pragma once

#include <string>

#include "sim/results/metrics.h"

namespace tercel {

std::string summary_json(const Run& run, const Metrics& metrics);

}  // namespace tercel
