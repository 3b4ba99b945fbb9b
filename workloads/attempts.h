#pragma once

#include "workloads/read_trace.h"

namespace tercel {

/// Finds the rows that are attempts of one requeued job, and gives each the first one's submission. For requested
/// sizes only the last remains. Requires jobs in order of submission, and leaves them so.
void join_attempts(Trace& trace, Sizes sizes);

/// For a replay that opens at time zero: a requeued job is running if an earlier attempt then was, and otherwise
/// has been eligible only since its latest requeue.
void open_attempts_at_zero(Trace& trace);

}  // namespace tercel
