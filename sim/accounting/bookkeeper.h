#pragma once

#include <memory>
#include <unordered_map>
#include <vector>

#include "sim/accounting/books.h"
#include "sim/engine/jobs.h"
#include "sim/engine/observer.h"

namespace tercel {

/// Charges and meters each attempt of a replay.
class Bookkeeper : public Observer {
 public:
  Bookkeeper(const Platform& platform, const Jobs& jobs);

  void on_queued(JobId job, Time since) override;
  void on_end(const Attempt& attempt, Time now, Ending ending) override;

  Books close() &&;

 private:
  /// The usage, tariff and power that follow from an attempt's shape and nodes alone, and that many attempts share.
  struct CostedUsage {  // NOLINT(bugprone-exception-escape): as for Usage
    Usage usage;
    Charger charger;
    const Holding* held = nullptr;
    /// What it draws under a record that tells nothing of power.
    double usual_watts = 0;
  };
  const CostedUsage& costed_usage_of(const Attempt& attempt);
  const CostedUsage& add_costed_usage(const Attempt& attempt);
  [[nodiscard]] double watts_of(const CostedUsage& costed, const Record& record) const;

  struct Wait {
    Time since;
    /// Over the attempts before this one.
    Duration earlier{};
    uint32_t attempt = 1;
  };
  Wait take_wait(JobId job);
  Entries take_entries();

  const Platform& platform_;
  const Jobs& jobs_;
  Duration phase_ = TimeSeries::phase_of(jobs_.requests.origin);
  bool has_billing_ = platform_.tariff.is_slurms();
  /// By job.
  Entries latest_;
  std::vector<Entry> preempted_;
  /// Of jobs that have not ended, other than those in a first wait that began when they were eligible.
  std::unordered_map<JobId, Wait> waits_;
  /// By shape: one for each type of node that it has had to itself.
  std::vector<std::vector<CostedUsage>> by_shape_;
  /// For the last attempt that was on several types of node, or in unequal parts. Those are not shared.
  std::optional<CostedUsage> mixed_;
  std::shared_ptr<std::set<Holding>> holdings_ = std::make_shared<std::set<Holding>>();
  Time last_end_;
  double displaced_idle_joules_ = 0;
};

}  // namespace tercel
