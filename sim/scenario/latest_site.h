#pragma once

#include "sim/scenario/prepare.h"

namespace tercel {

/// The dates in a learned site are its past, and a what-if is about the site as it has become. This makes what had
/// come by the end of its log always there, and the nodes that had left never. Dates that were not learned stay.
void take_latest_site(const config::Platform& description, Platform& platform, Findings& findings);

/// Leaves out the jobs from when a learned site was much larger or smaller, but keeps at least four weeks.
void keep_jobs_of_latest_site(const config::Platform& description, const Platform& platform, Trace& trace);

}  // namespace tercel
