#pragma once

#include "sim/accounting/usage.h"
#include "sim/engine/jobs.h"

namespace tercel {

/// Watts. A job draws for its cores' share of each host and for the accelerators that it holds.
struct Power {
  double busy = 0;
  /// What the same hardware would draw without the job.
  double idle = 0;
};

/// Without a record, its accelerators draw the platform's figure all the time.
Power power_of(const Platform& platform, const Usage& usage, const Record& record = {});

/// Watts, with nothing running.
double idle_power_of(const Platform& platform);

}  // namespace tercel
