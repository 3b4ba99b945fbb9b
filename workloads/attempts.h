#pragma once

#include "workloads/read_trace.h"

namespace tercel {

/// Finds the rows that are attempts of one requeued job, and gives each the first one's submission. For requested
/// sizes only the last remains. Requires jobs in order of submission, and leaves them so.
void join_attempts(Trace& trace, Sizes sizes);

}  // namespace tercel
