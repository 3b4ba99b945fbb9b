#pragma once

#include <vector>

#include "sim/scheduling/fair_share.h"
#include "sim/scheduling/gates/turnstile.h"
#include "sim/scheduling/priority.h"

namespace tercel {

/// Slurm's order: jobs that may preempt others, those in a reservation, the tier, and then multifactor priority.
class Multifactor : public Priority {
 public:
  /// Each factor times its weight, as `sprio` shows them.
  struct Parts {
    double age = 0;
    double association = 0;
    double fair_share = 0;
    double job_size = 0;
    double partition = 0;
    double qos = 0;
    double resources = 0;

    [[nodiscard]] uint32_t priority() const;
    auto operator<=>(const Parts&) const = default;  // NOLINT(modernize-use-nullptr): a false alarm
  };

  Multifactor(const Platform& platform, const Requests& requests);

  [[nodiscard]] bool listens() const override { return true; }
  void on_past(const Attempt& attempt, Time end) override;
  void on_queued(JobId job, Time since) override;
  void on_withdrawn(JobId job, Time now) override { stop_ageing(job, now); }
  void on_start(const Attempt& attempt) override;
  void on_end(const Attempt& attempt, Time now, Ending ending) override;

  Time settle(Time now) override;
  [[nodiscard]] int64_t rank(const Requests& requests, OptionId option) const override;
  [[nodiscard]] uint64_t group_of(const Requests& requests, OptionId option) const override;
  [[nodiscard]] bool ties_by_seniority() const override { return !ageing_; }
  [[nodiscard]] Time seniority(const Requests& requests, JobId job) const override;

  /// Requires that its job has been queued, or has started.
  [[nodiscard]] Parts parts_of(OptionId option) const;
  [[nodiscard]] const FairShare& fair_share() const { return fair_share_; }

 private:
  struct FixedFactors {
    /// What counts before priority.
    int64_t precedence = 0;
    Parts parts;

    auto operator<=>(const FixedFactors&) const = default;  // NOLINT(modernize-use-nullptr): a false alarm
  };
  /// All that `rank` reads of an option, kept together for speed.
  struct Waiter {
    uint32_t fixed = 0;
    AssociationId association = 0;
    Time ages_from;
  };
  void age_from(JobId job, Time time);
  [[nodiscard]] double rate_of(const Attempt& attempt) const;
  void stop_ageing(JobId job, Time now);

  const Platform& platform_;
  const Requests& requests_;
  const PriorityWeights& weights_;
  FairShare fair_share_;
  std::vector<FixedFactors> fixed_factors_;
  /// By shape.
  std::vector<uint32_t> fixed_by_shape_;
  double weight_per_association_priority_ = 0;
  /// By job: since when it has been eligible, and whether it has been queued before.
  std::vector<Time> since_;
  std::vector<bool> is_requeued_;
  /// By option, once it has been queued.
  std::vector<Waiter> waiting_;
  /// Only if a limit lets just some of the waiting jobs age.
  std::optional<Turnstile> ageing_;
};

}  // namespace tercel
