#pragma once

#include "sim/results/metrics.h"
#include "tools/report/report.h"

namespace tercel {

namespace config {
class Scenario;
}

Report run_report(const config::Scenario& scenario, const Run& run, const Metrics& metrics);

}  // namespace tercel
