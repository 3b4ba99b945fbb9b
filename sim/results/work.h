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
  std::array<Hours, kAppSourceCount> by_source;
  Hours all;
  Hours rejected;
  /// Of the jobs that ran.
  double work = 0;
  double unmodelled_work = 0;
  bool has_suspensions = false;
  struct Adapted {
    double jobs = 0;
    double work = 0;
  };
  /// By `Adaptation.Way`, of those jobs.
  std::array<Adapted, 5> adapted;
  /// Their work, if users take up a new partition.
  std::map<int, double> by_partition;

  /// Jobs that ran on other hardware, by application; the empty name is unknown work.
  struct Change {
    double jobs = 0;
    double hours_before = 0;
    double hours_after = 0;
    /// The weakest, and the widest.
    SpeedEvidence evidence{};
    Basis basis{};
    double spread = 0;
  };
  std::map<std::string, Change> by_app;
  double projected_jobs = 0;
  double kept_length = 0;
  /// Moved to a device with less memory, with nothing to say whether they fit.
  double unchecked_gpu_hours = 0;
  /// By device that is weak in FP64: the GPU-hours of unknown work that came to it from one that is not.
  std::map<std::string, double> gpu_hours_without_fp64;

  explicit WorkAccount(const Run& run);
};

struct Ranked {
  std::vector<std::string> names;
  WorkAccount::Hours hours;
};

/// The users, or pairs of user and job name, whose unknown work makes the answer least certain. They are ranked by
/// their share of core-hours plus their share of GPU-hours. In a projection, each job is weighted by the uncertainty of
/// its speed-up.
enum class ByName { kNo, kYes };
std::vector<Ranked> worth_tagging(const Run& run, const WorkAccount& account, size_t most,
                                  ByName by_name = ByName::kYes);

/// Accounts by GPU-hours in jobs that kept their GPUs busy less than kNearlyIdle of the time.
inline constexpr double kNearlyIdle = 0.05;
std::vector<Ranked> nearly_idle_gpus(const Run& run, size_t most);

}  // namespace tercel
