#pragma once

#include <array>
#include <string>
#include <vector>

#include "sim/results/tally.h"

namespace tercel {

// Breakdowns of a replay.

/// The jobs of one partition or account.
struct Group : Tally {
  std::string name;
};

/// Each leaves out groups that ran nothing. Partitions are in order of work, accounts of charge.
std::vector<Group> groups_by_partition(const Run& run);
std::vector<Group> groups_by_account(const Run& run);

/// Means over equal steps from time zero to the last end.
struct Series {
  /// The share of the partition's nodes that its own jobs hold.
  std::vector<double> utilisation;
  std::vector<double> jobs_waiting;
};
/// One for each of the platform's partitions, then one for the whole machine.
std::vector<Series> series_by_partition(const Run& run, size_t steps);

/// The nodes' mean watts in each of those steps.
std::vector<double> power_series(const Run& run, size_t steps);

/// How many jobs were queued for no time, and for up to each of these, and for longer.
inline constexpr std::array<double, 8> kQueuedBinSeconds{0, 60, 600, 3600, 4 * 3600, 12 * 3600, 86400, 3 * 86400};
std::vector<double> queued_histogram(const Run& run);

}  // namespace tercel
