#pragma once

#include <string>
#include <vector>

#include "sim/scenario/prepare.h"
#include "sim/scenario/study.pb.h"

namespace tercel {

/// A tariff as slurm.conf would have it.
struct SlurmLines {
  /// `PriorityFlags` and `AccountingStorageTRES`, each in full if it must change, and then one for each partition.
  std::vector<std::string> lines;
  /// The site's own configuration was at hand, so the first two keep what it had.
  bool knows_site = false;
  /// What the weights are multiplied by.
  double scale = 1;
  /// Of the scenario's jobs: those that have a charge but that Slurm's truncation would bill zero, and the sum of the
  /// differences between the two bills over that of the charges.
  double zero_jobs = 0;
  double error = 0;
  /// Partitions in which a job of one core and a GiB would be billed zero.
  std::vector<std::string> zero_partitions;
  /// Those in which some whole node would be billed over 5% more or less, each with Slurm's bill over the tariff's.
  std::vector<std::pair<std::string, double>> inexact_partitions;

  [[nodiscard]] bool bills_any_zero() const { return zero_jobs > 0 || !zero_partitions.empty(); }
};

/// `prepared` is of the platform that `description` describes.
SlurmLines slurm_lines(const Prepared& prepared, config::Platform description, double scale = 1);

}  // namespace tercel
