#pragma once

#include <deque>
#include <memory>
#include <vector>

#include "sim/accounting/tariff.h"
#include "sim/engine/jobs.h"
#include "sim/engine/observer.h"

namespace tercel {

/// What an attempt held. Many share one.
struct Holding {
  double cores = 0;
  double gpus = 0;
  /// In nodes' worth.
  double node_share = 0;
  /// What that hardware would have drawn without it.
  double idle_watts = 0;
  /// Slurm's whole units, if the tariff has them.
  uint32_t billing = 0;
  /// Of its first node.
  uint16_t node_type = 0;
};
inline constexpr Holding kNothingHeld;

/// One attempt as it was accounted, or a job that made none.
struct Entry {
  enum class Fate : uint8_t { kPending, kRejected, kWithdrawn, kPreempted, kNodeFailed, kFinished };

  JobId job = 0;
  /// The rest is set only if it ran.
  OptionId option = 0;
  uint32_t attempt = 1;
  Fate fate = Fate::kPending;
  bool is_last = true;
  /// Its `Books` own it.
  const Holding* held = &kNothingHeld;
  /// kNever for a job that is billed without a recorded start.
  Time start = kNever;
  Duration length{};
  /// The time that the job has spent waiting, over this attempt and earlier ones.
  Duration queued{};
  double charge = 0;
  double joules = 0;

  [[nodiscard]] bool ran() const { return fate >= Fate::kPreempted; }
  /// `phase` is time zero's on the platform's series.
  [[nodiscard]] Metered metered(Duration phase) const { return {length, joules, phase + start.time_since_epoch()}; }
  /// Means are over these.
  [[nodiscard]] bool is_last_run() const { return is_last && ran(); }
};

struct Books {
  /// By job, then attempt. Jobs that ended before the replay opened have none.
  std::vector<Entry> entries;
  /// From time zero to the last end.
  Duration makespan{};
  /// Drawn over the makespan by hardware that no job held.
  double idle_joules = 0;
  std::shared_ptr<const std::deque<Holding>> holdings;
};

/// Charges and meters each attempt of a replay.
class Bookkeeper : public Observer {
 public:
  Bookkeeper(const Platform& platform, const Jobs& jobs);

  void on_queued(JobId job, Time since) override;
  void on_rejected(JobId job, Time now) override;
  void on_start(const Attempt& attempt) override;
  void on_end(const Attempt& attempt, Time now, Ending ending) override;

  Books close() &&;

 private:
  /// What follows from an attempt's shape and nodes alone.
  struct Working {  // NOLINT(bugprone-exception-escape): as for Usage
    Usage usage;
    Charger charger;
    const Holding* held = nullptr;
  };
  const Working& working_for(const Attempt& attempt);

  const Platform& platform_;
  const Jobs& jobs_;
  Duration phase_ = TimeSeries::phase_of(jobs_.requests.origin);
  bool has_billing_ = platform_.tariff.is_slurms();
  /// By job. While one waits, `start` is when it was queued.
  std::vector<Entry> latest_;
  std::vector<Entry> preempted_;
  /// By shape, that of its last attempt.
  std::vector<std::unique_ptr<Working>> workings_;
  std::shared_ptr<std::deque<Holding>> holdings_ = std::make_shared<std::deque<Holding>>();
  Time last_end_;
  double displaced_idle_joules_ = 0;
};

}  // namespace tercel
