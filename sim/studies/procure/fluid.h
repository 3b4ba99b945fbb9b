#pragma once

#include "sim/studies/procure/job_mix.h"
#include "sim/studies/procure/prospect.h"

namespace tercel {

// The fluid model: work flows evenly to whichever nodes can take it, until they are full. It knows nothing of queues,
// job sizes or limits, so it only chooses what to replay. With c classes of job and t node types, a flow is O(c t^2).
// A bid may have any counts of the items that the mix was made for.

/// A year of a bid by the fluid model. The wait is good only for ranking bids, and every target counts as met.
Yearly fluid_year(const Market& market, const JobMix& mix, const Bid& bid, const Assumptions& assumptions, double load);

/// The load past which a bid does little more.
double saturating_load(const JobMix& mix, const Bid& bid, const Assumptions& assumptions);

}  // namespace tercel
