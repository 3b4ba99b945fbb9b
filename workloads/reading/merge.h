#pragma once

#include <functional>

#include "workloads/reading/repeats.h"

namespace tercel {

/// What the ledger calls a job, by its index and that of its source.
using NameOfJob = std::function<std::string(size_t job, size_t source)>;

/// Makes one history of the jobs that these sources gave: it leaves out repeats, warns if the sources may be of
/// different clusters, and puts the jobs in order.
void merge_sources(Trace& trace, std::span<const SourceSpan> sources, const NameOfJob& place_of);

}  // namespace tercel
