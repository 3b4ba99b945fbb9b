#pragma once

#include <array>
#include <map>
#include <string>
#include <vector>

#include "sim/results/run.h"

namespace tercel {

/// What is known of a trace's work, in hours as it was recorded, and what projection made of it.
struct WorkAccount {
  struct Hours {
    /// Nodes' worth.
    double work = 0;
    double cores = 0;
    double gpus = 0;
  };
  /// By AppSource, for every job that was read.
  std::array<Hours, 4> by_source;
  Hours all;
  Hours rejected;
  /// Of the jobs that ran.
  double work = 0;
  double unmodelled_work = 0;

  /// Jobs that ran on other hardware, by application; the empty name is unknown work.
  struct Change {
    double jobs = 0;
    double hours_before = 0;
    double hours_after = 0;
  };
  std::map<std::string, Change> by_app;
  double projected_jobs = 0;
  double kept_length = 0;
  /// Moved to a device with less memory, with nothing to say whether they fit.
  double unchecked_gpu_hours = 0;

  explicit WorkAccount(const Run& run);
};

struct Ranked {
  std::vector<std::string> names;
  WorkAccount::Hours hours;
};

/// The pairs of user and job name that no column or rule gives an application, by their share of
/// core-hours plus that of GPU-hours.
std::vector<Ranked> worth_tagging(const Run& run, const WorkAccount& account, size_t most);

/// Accounts by GPU-hours in jobs that kept their GPUs busy less than kNearlyIdle of the time.
inline constexpr double kNearlyIdle = 0.05;
std::vector<Ranked> nearly_idle_gpus(const Run& run, size_t most);

}  // namespace tercel
