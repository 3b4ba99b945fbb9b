#pragma once

#include "workloads/trace.h"

namespace tercel {

/// Gives each job one of its sizes, and links attempts and dependencies. The attempts of a requeued job all take the
/// first one's submission, and for requested sizes only the last remains.
Trace settle(History history, Sizes sizes);

/// For a replay that opens at time zero: a requeued job is running if an earlier attempt then was, and otherwise
/// has been eligible only since its latest requeue.
void open_attempts_at_zero(Trace& trace);

}  // namespace tercel
