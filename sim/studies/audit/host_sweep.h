#pragma once

#include <functional>

#include "sim/studies/audit/holdings.h"

namespace tercel {

/// What the jobs that have a start and a list of nodes show of those nodes.
struct HostSweep {
  double jobs = 0;
  /// How many hosts the site does not describe, so that their size was inferred from their jobs.
  double inferred_hosts = 0;
  /// The hours in which nodes ran nothing while jobs waited for such nodes, up to what those jobs needed.
  double idle_node_hours = 0;
  double idle_cost = 0;
};

/// `on_stranded` hears of the GPU-hours that were free on nodes whose cores or memory were all taken, and their cost,
/// with each job that held more than its GPUs' share of that. It is O(n log n) in the jobs' nodes.
HostSweep sweep_hosts(const Trace& trace, const Holdings& holdings,
                      const std::function<void(const Job&, double hours, double cost)>& on_stranded);

}  // namespace tercel
