#pragma once

#include <vector>

#include <span>
#include "base/units.h"
#include "platforms/accounts.h"
#include "sim/scheduling/usage_resets.h"

namespace tercel {

/// Slurm's Fair Tree or classic fair-share, over usage that decays. Usage and factors move only at the end of each
/// period. A start or stop is O(1); factors cost O(n) for n associations, and O(log n) for each that has changed
/// places, once in each period that asks for one.
class FairShare {
 public:
  /// A period ends `offset` before time zero, whose calendar time is `origin`. The associations must outlive it.
  FairShare(const Associations& associations, const PriorityWeights& weights, Duration offset, Duration origin);

  /// Usage from before time zero. `rate` is for each second.
  void add_past(AssociationId id, double rate, Time from, Time to);
  /// These three require times in order, from zero on.
  void start(AssociationId id, double rate, Time now);
  void stop(AssociationId id, double rate, Time start, Time now);
  void advance(Time now);

  /// When the last period ended, and when the next will.
  [[nodiscard]] Time last() const { return last_; }
  [[nodiscard]] Time next() const { return last_ + period_; }
  /// Of a user, from 1 for the least served down towards 0.
  [[nodiscard]] double factor(AssociationId id) const {
    if (factors_.empty()) {
      if (is_classic_) {
        weigh_users();
      } else {
        rank_users();
      }
    }
    return factors_[id];
  }

 private:
  struct Tally {
    /// As of the last period.
    double usage = 0;
    double running_rate = 0;
    int running_jobs = 0;
    AssociationId parent = 0;
    /// What the next period adds besides the running rate for all of it.
    double correction = 0;
  };
  struct Child {
    /// Its shares over its usage, both as a part of its siblings'.
    double score = 0;
    /// Of its siblings' shares; kUnlimited if it uses its parent's.
    double part = 0;
    AssociationId id = 0;
    bool is_user = false;

    bool operator<(const Child& other) const {
      return std::pair(score, is_user) > std::pair(other.score, other.is_user);
    }
  };
  /// The last rank that was given, and the users that are left.
  struct Count {
    double number;
    double unranked;
  };

  [[nodiscard]] double decay_over(Duration length) const;
  /// What Slurm charges at once for a unit rate over `length`.
  [[nodiscard]] double charged_for(Duration length) const { return in_seconds(length) * decay_over(length); }
  void run_to(Time now);
  void run_for(int64_t periods);
  void add_up_usage() const;
  void score_children(AssociationId account) const;
  void rank(std::span<const Child> siblings, bool is_first_tied, Count& count) const;
  void rank_users() const;
  void weigh_users() const;

  const Associations& associations_;
  /// The natural logarithm of what each second multiplies usage by.
  double log_decay_;
  Duration period_;
  Time last_;
  bool is_classic_;
  double dampening_;
  UsageResets resets_;
  std::vector<Tally> tallies_;
  /// The classic algorithm weighs accounts before it adds a period's usage, and users after. Empty until then.
  std::vector<double> earlier_usage_;
  /// An account that shares its parent's shares has none: they are its parent's. They stay in order of score.
  mutable std::vector<std::vector<Child>> children_;
  double users_ = 0;
  /// By association, with that of all below it.
  mutable std::vector<double> usage_;
  mutable std::vector<double> factors_;
};

}  // namespace tercel
