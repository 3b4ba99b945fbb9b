#pragma once

#include <map>
#include <set>
#include <string>
#include <vector>

#include "sim/engine/replay.h"
#include "sim/scheduling/multifactor.h"

namespace tercel {

/// Follows one job through a replay, and asks after each instant why it is not running.
class WaitWatcher : public Observer {
 public:
  /// A kind, such as "priority", and what or who it was.
  using Reason = std::pair<std::string, std::string>;
  struct Try {
    Attempt attempt;
    /// When it started, if the order was by priority.
    std::optional<Multifactor::Parts> priority;
  };

  WaitWatcher(JobId job, const Trace& trace, const Jobs& jobs, Scheduler& scheduler, const Priority& priority);

  void on_queued(JobId job, Time since) override;
  void on_withdrawn(JobId job, Time now) override;
  void on_rejected(JobId job, Time now) override { on_withdrawn(job, now); }
  void on_start(const Attempt& attempt) override;
  void on_end(const Attempt& attempt, Time now, Ending ending) override;
  void after_instant(const Cluster& cluster);

  /// They add up to all the time from its submission to its last start in which it did not run.
  [[nodiscard]] const std::map<Reason, Duration>& waits() const { return waits_; }
  /// Why it was waiting when the replay ended, if it was.
  [[nodiscard]] const std::optional<Reason>& last_reason() const { return reason_; }
  [[nodiscard]] const std::vector<Try>& tries() const { return tries_; }

 private:
  void change_reason(Time now, std::optional<Reason> reason);
  Reason reason_for(const Cluster& cluster, OptionId option);
  /// The first waiting job that is ahead of the option, could use one of its nodes, and is not held.
  std::optional<JobId> job_ahead(const Cluster& cluster, OptionId option);
  [[nodiscard]] std::string name_of(JobId job) const;

  JobId job_;
  const Trace& trace_;
  Scheduler& scheduler_;
  const Priority& priority_;
  std::set<JobId> waiting_;
  std::optional<JobId> ahead_;
  std::optional<Reason> reason_;
  Time since_;
  std::map<Reason, Duration> waits_;
  std::vector<Try> tries_;
};

}  // namespace tercel
