#pragma once

#include "workloads/trace.h"

namespace tercel {

/// The time over which a trace holds every job. Demand is measured, and resampled, within it.
struct TimeBase {
  Time from;
  Time to;

  [[nodiscard]] Duration length() const { return to - from; }
};

/// `sacct -S` leaves out the jobs that ended before its start, so it begins at the earliest end, unless a job ends as
/// soon after the first submission as most do after their own. It ends at the last submission.
TimeBase time_base_of(const Trace& trace);

/// Takes out the few jobs that lie far before or after the rest, and closes long gaps, as between two dumps, by moving
/// later jobs earlier. It adds a finding for each. Jobs before time zero stay as they are. O(n log n).
void remove_strays_and_gaps(Trace& trace);

}  // namespace tercel
