#pragma once

#include "sim/learning/holds.h"
#include "sim/learning/hosts.h"

namespace tercel {

/// What a log shows of why its jobs waited, that the site's description does not already say.
struct WaitCauses {
  /// Only its limits, outages, reservations, holds and chains, each with its evidence.
  config::Platform additions;
  Findings findings;
};

WaitCauses read_wait_causes(const Occupancy& occupancy, const config::Platform& site);

/// Where a site's nodes, partitions and tariff are not what its log shows. `bill` is of the log on the site.
Findings disagreements_of(const Run& bill, const Occupancy& occupancy);

/// The partitions that the jobs ran in, and that the platform lacks.
Findings missing_partitions(const Prepared& recorded);

/// The time over which a log holds every job, without the few submissions that lie far outside it.
Window bulk_of(const Trace& log);

/// The disagreements and the causes of waits, for a site that fails its back-test.
Findings what_learning_would_change(const Run& bill, const config::Platform& site);

}  // namespace tercel
