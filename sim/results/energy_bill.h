#pragma once

#include <optional>

#include "sim/results/run.h"

namespace tercel {

/// The total over a run of power x PUE x the series: money from prices, kilograms from carbon
/// intensities. None if the series is empty.
std::optional<double> integrate_energy(const Run& run, const TimeSeries& per_kwh);

}  // namespace tercel
