#pragma once

#include <set>

#include "sim/scheduling/gates/limit_gate.h"

namespace tercel {

/// Keeps to the limits of one kind on how many jobs are inside. Those that would pass one wait outside, and come in by
/// order of submission. A job counts as its first option does.
class Turnstile : Limits {
 public:
  Turnstile(const Platform& platform, const Requests& requests, Limit::Kind kind)
      : Limits(platform, requests), kind_(kind) {}

  /// True if it is now inside. One that `must` enters whatever the limits say.
  bool enter(JobId job, Time now, bool must = false);
  /// From inside or outside. Returns the jobs that come in for it.
  std::vector<JobId> leave(JobId job, Time now);
  /// Null unless the job is outside.
  [[nodiscard]] const Limit* limit_on(JobId job) const;

 private:
  struct Holder {
    int inside = 0;
    std::set<JobId> outside;
  };

  const std::vector<Tallies::Entry>& entries_of(JobId job);

  Limit::Kind kind_;
  /// By tally.
  std::vector<Holder> holders_;
  std::set<JobId> inside_;
  /// By job that is outside: the tally that it waits for.
  std::map<JobId, uint32_t> outside_;
};

/// Holds the jobs that Slurm would refuse under a limit on submissions, until their users could submit them again.
class SubmissionGate : public Gate {
 public:
  SubmissionGate(const Platform& platform, const Requests& requests);

  void on_queued(JobId job, Time since) override { turnstile_.enter(job, since); }
  void on_start(const Attempt& attempt) override { turnstile_.enter(attempt.job, attempt.start, true); }
  void on_end(const Attempt& attempt, Time now, Ending ending) override;
  void on_withdrawn(JobId job, Time now) override;
  void on_open(const Cluster& cluster) override { cluster_ = &cluster; }
  Time next_opening() override { return opening_ > cluster_->now ? opening_ : kNever; }
  [[nodiscard]] std::optional<std::string_view> objection(OptionId option) const override;
  /// Each job that is outside comes in at a time of its own.
  [[nodiscard]] uint64_t group_of(OptionId option) const override { return objection(option) ? option + 1 : 0; }
  [[nodiscard]] bool goes_by_shape(OptionId /*option*/) const override { return false; }

 private:
  const Platform& platform_;
  const Requests& requests_;
  const Cluster* cluster_ = nullptr;
  Turnstile turnstile_;
  /// By limit.
  std::vector<std::string> reasons_;
  /// After a job came in for one that was withdrawn, which is no end.
  Time opening_;
};

}  // namespace tercel
