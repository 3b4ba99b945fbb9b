#pragma once

#include <unordered_map>

#include "sim/engine/jobs.h"

namespace tercel {

/// What jobs that have been stopped keep of their work.
class Progress {
 public:
  explicit Progress(const Jobs& jobs) : jobs_(jobs) {}

  [[nodiscard]] int next_attempt(JobId job) const { return stopped_.empty() ? 1 : kept_by(job).attempts + 1; }

  [[nodiscard]] Duration time_needed(const Attempt& attempt) const {
    const Duration whole = jobs_.records[attempt.option].runtime;
    const double done = attempt.number == 1 ? 0 : kept_by(attempt.job).share;
    return done == 0 ? whole
                     : from_seconds(in_seconds(whole) * (1 - done)) + jobs_.checkpoints[attempt.job].restart_time;
  }

  /// The attempt is stopped `now`, and would have lasted until `end`.
  void note_loss(const Attempt& attempt, Time now, Time end) {
    Kept& kept = stopped_[attempt.job];
    ++kept.attempts;
    if (jobs_.checkpoints.empty()) return;
    const auto [interval, restart_time] = jobs_.checkpoints[attempt.job];
    const Time resumed = attempt.start + attempt.boot + (kept.share > 0 ? restart_time : Duration::zero());
    if (now > resumed)
      kept.share += (1 - kept.share) * in_seconds((now - resumed) / interval * interval) / in_seconds(end - resumed);
  }

 private:
  struct Kept {
    int attempts = 0;
    /// Of all its work, so that it holds on any hardware.
    double share = 0;
  };
  [[nodiscard]] Kept kept_by(JobId job) const {
    const auto found = stopped_.find(job);
    return found == stopped_.end() ? Kept() : found->second;
  }

  const Jobs& jobs_;
  std::unordered_map<JobId, Kept> stopped_;
};

}  // namespace tercel
