#pragma once

#include "platforms/platform.h"
#include "workloads/trace.h"

namespace tercel {

/// Reads from what Slurm gave each job what its request leaves out: that it was exclusive, and on a node with several
/// types of GPU, which type its run time belongs to.
void read_grants(Trace& trace, const Platform& recorded_on);

/// Where the site tells its GPUs or slices apart, has each job ask for the one that its record names.
void name_granted_models(Trace& trace, const Platform& platform);

}  // namespace tercel
