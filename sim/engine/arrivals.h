#pragma once

#include <map>
#include <set>
#include <vector>

#include "sim/engine/jobs.h"
#include "sim/engine/observer.h"

namespace tercel {

/// Where a replay's jobs come from. It may follow the replay, so an arrival may depend on another job's end.
class Arrivals : public Observer {
 public:
  /// Whether it wants to hear events.
  [[nodiscard]] virtual bool listens() const { return true; }
  /// kNever if no arrival is known yet. One in the past arrives at once.
  [[nodiscard]] virtual Time next_time() const = 0;
  virtual JobId take_next() = 0;
};

/// Each job arrives when it is eligible, its dependencies are met and its array's throttle has room, unless it began
/// before the replay opened. Requires jobs in order of submission.
class EligibleArrivals : public Arrivals {
 public:
  explicit EligibleArrivals(const Jobs& jobs) : EligibleArrivals(jobs, false) {}

  [[nodiscard]] bool listens() const override { return !jobs_.dependencies.empty() || !jobs_.throttles.empty(); }
  [[nodiscard]] Time next_time() const override {
    return ready_.empty() ? next_submit_ : std::min(next_submit_, ready_.begin()->first);
  }
  JobId take_next() override;

  void on_start(const Attempt& attempt) override;
  void on_end(const Attempt& attempt, Time now, Ending ending) override;
  void on_rejected(JobId job, Time now) override { note_end(job, now, false); }
  void on_withdrawn(JobId job, Time now) override { note_end(job, now, false); }

 protected:
  /// If it `awaits_submissions`, each job also waits for `note_submission`, by when its request must have its times.
  EligibleArrivals(const Jobs& jobs, bool awaits_submissions);
  void note_submission(JobId job, Time time) {
    if (--unmet_[job] == 0) make_ready(job, time);
  }

 private:
  struct Throttle {
    /// Tasks that have been let through, and have not ended.
    std::set<JobId> admitted;
    /// Those whose dependencies are met, by when they are eligible.
    std::set<std::pair<Time, JobId>> held;
  };

  void skip_irregular();
  void note_end(JobId job, Time now, bool succeeded);
  void meet(JobId after, Dependency::On on, Time now);
  void make_ready(JobId job, Time now);
  void let_through(NameId array, Time now);

  const Jobs& jobs_;
  /// Most jobs arrive as they are submitted, and this is the next of those. `is_irregular_` marks the others.
  JobId next_ = 0;
  Time next_submit_;
  std::vector<bool> is_irregular_;
  std::set<std::pair<Time, JobId>> ready_;
  /// The dependencies that are not yet met, by the job that they wait for.
  std::multimap<JobId, Dependency> dependencies_;
  std::map<JobId, size_t> unmet_;
  std::map<NameId, Throttle> throttles_;
  std::set<JobId> ended_;
};

}  // namespace tercel
