#pragma once

#include "base/basis.h"
#include "sim/scenario/prepare.h"

namespace tercel {

/// Whether a node type, limit or outage has a `from`, or an `until`, that was learned from the log.
bool has_learned_from(const auto& dated) { return dated.has_from() && is_learned(dated, "from"); }
bool has_learned_until(const auto& dated) { return dated.has_until() && is_learned(dated, "until"); }

/// The dates in a learned site are its past, and a what-if is about the site as it has become. This makes what had
/// come by the end of its log always there, and the nodes that had left never. Dates that were not learned stay.
void take_latest_site(const config::Platform& description, Platform& platform, Findings& findings);

/// Leaves out the jobs from when a learned site was much larger or smaller, but keeps at least four weeks.
void keep_jobs_of_latest_site(const config::Platform& description, const Platform& platform, Trace& trace);

}  // namespace tercel
