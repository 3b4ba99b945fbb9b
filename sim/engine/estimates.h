#pragma once

#include <array>
#include <optional>
#include <vector>

#include "sim/engine/jobs.h"

namespace tercel {

/// Gives jobs other estimates than their limits, in a copy of the requests that policies then read.
class Estimates {
 public:
  Estimates(const Jobs& jobs, const SchedulerSettings& settings);

  [[nodiscard]] const Requests& requests() const { return requests_; }

  void on_queued(JobId job);
  void on_finished(const Attempt& attempt, Time now);
  /// When an attempt that has outlived `corrections` earlier estimates, and now its latest, is expected to end.
  /// None if that was its limit.
  [[nodiscard]] std::optional<Time> corrected_end(const Attempt& attempt, int corrections) const;

 private:
  const Jobs& jobs_;
  SchedulerSettings::Estimate kind_;
  SchedulerSettings::Correction correction_;
  Requests requests_;
  /// By user, the latest last.
  std::vector<std::array<std::optional<Duration>, 2>> last_two_;
};

}  // namespace tercel
