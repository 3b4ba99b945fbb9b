#pragma once

#include <vector>

#include "sim/engine/requests.h"
#include "workloads/trace.h"

namespace tercel {

/// The nodes of a job's `NodeList`, sorted; none unless the platform knows them all.
std::vector<NodeId> recorded_nodes(const Trace& trace, const Job& job, const Platform& platform);

/// Those, or else the first that could hold the shape, which repeat if they are too few.
std::vector<NodeId> likely_nodes(const Trace& trace, const Job& job, const Platform& platform, const Shape& shape);

/// Names the node type that each job ran on, where its `NodeList` or else its typed GRES tells.
/// The rest are left to their partition.
void locate_jobs(Trace& trace, const Platform& recorded_on);

}  // namespace tercel
