#include <utility>

#include "sim/scheduling/scheduler_type.h"
#include "sim/scheduling/slurm/passes.h"

namespace tercel {
namespace {

/// Ticks at a fixed interval, but is due only on the first tick after something has changed.
class Timer {
 public:
  Timer(Duration interval, Duration offset) : interval_(interval), offset_(offset) {}

  /// A tick that was slept through, as nothing could start, is not made up for.
  void arm(Time now) { due_ = round_down(std::max(now - Duration(1), last_), interval_, offset_) + interval_; }
  bool fire(Time now) {
    if (now > due_) arm(now);
    last_ = now;
    if (now < due_) return false;
    due_ = kNever;
    return true;
  }
  [[nodiscard]] Time due() const { return due_; }

 private:
  Duration interval_;
  Duration offset_;
  /// When it was last asked, after which that instant's tick is gone.
  Time last_{-kForever};
  Time due_ = kNever;
};

/// Decides when each of Slurm's passes runs.
class Slurm final : public Scheduler {
 public:
  Slurm(const Platform& platform, const Requests& requests, Priority& priority, const Placement& placement)
      : settings_(platform.scheduler.slurm),
        choice_(platform),
        queue_(priority, true),
        preemption_(platform, requests, choice_),
        passes_(platform, requests, {placement, queue_, preemption_, choice_}),
        full_pass_(settings_.sched_interval, settings_.timer_offset),
        backfill_(settings_.bf_interval, settings_.timer_offset) {}

  void on_queued(const Cluster& cluster, JobId job) override {
    queue_.add(cluster, job);
    const Time next_second = std::chrono::ceil<std::chrono::seconds>(cluster.now);
    after_submission_ =
        std::min(after_submission_, std::max(next_second, last_timed_pass_ + settings_.batch_sched_delay));
    arm_timers(cluster.now);
  }
  void on_withdrawn(const Cluster& cluster, JobId job) override {
    queue_.remove(cluster, job);
    arm_timers(cluster.now);
  }
  void on_started(const Cluster& cluster, const Attempt& attempt) override {
    preemption_.note_start(attempt);
    passes_.note_start(cluster, attempt);
    arm_timers(cluster.now);
  }
  void on_released(const Cluster& cluster, const Attempt& attempt) override {
    preemption_.note_release(attempt);
    queue_.note_release(cluster, attempt);
    passes_.note_release(attempt);
    has_released_ = true;
    arm_timers(cluster.now);
  }

  void decide(const Cluster& cluster, Decisions& decisions) override {
    const Time now = cluster.now;
    ranks_hold_until_ = queue_.settle(now);
    preemption_.stop_due(cluster, decisions);
    queue_.reopen(cluster);
    if (std::exchange(gate_openings_, cluster.gate_openings) != cluster.gate_openings || now >= next_change_)
      arm_timers(now);

    const bool is_full = full_pass_.fire(now);
    const bool is_timed = is_full || now >= after_submission_;
    if (is_timed) std::tie(last_timed_pass_, after_submission_) = std::pair(now, kNever);
    if ((std::exchange(has_released_, false) || is_timed) && could_start_any(cluster))
      passes_.run_main(cluster, decisions, is_full ? SIZE_MAX : settings_.default_queue_depth);
    if (backfill_.fire(now) && could_start_any(cluster) && passes_.run_backfill(cluster, decisions) &&
        !cluster.running.empty())
      backfill_.arm(now);
    ask_to_be_woken(cluster, decisions);
  }

  Hindrance hindrance_to(const Cluster& cluster, OptionId option) override {
    return passes_.hindrance_to(cluster, option);
  }

 private:
  [[nodiscard]] bool could_start_any(const Cluster& cluster) const {
    return !queue_.empty() &&
           (cluster.nodes.has_free_cores() || settings_.preempt_by != SlurmSettings::PreemptBy::kNone);
  }

  void arm_timers(Time now) {
    full_pass_.arm(now);
    if (settings_.backfill) backfill_.arm(now);
  }

  /// A pass that nothing has prompted would find what the last one did, so none is run.
  void ask_to_be_woken(const Cluster& cluster, Decisions& decisions) {
    next_change_ = preemption_.next_change(cluster.now);
    if (queue_.may_yet_start(cluster) && could_start_any(cluster))
      next_change_ = std::min(next_change_, ranks_hold_until_);
    const Time next_pass =
        could_start_any(cluster) ? std::min({full_pass_.due(), backfill_.due(), after_submission_}) : kNever;
    const Time next = std::min(next_change_, next_pass);
    if (next != kNever) decisions.wake_at(next);
  }

  const SlurmSettings& settings_;
  Consecutive choice_;
  Queue queue_;
  Preemption preemption_;
  Passes passes_;

  Timer full_pass_;
  Timer backfill_;
  bool has_released_ = false;
  Time after_submission_ = kNever;
  Time last_timed_pass_{-kForever};
  Time ranks_hold_until_;
  /// When time alone will next change something.
  Time next_change_ = kNever;
  uint64_t gate_openings_ = 0;
};

}  // namespace

SchedulerType slurm_scheduler() {
  const auto make = [](const SchedulerParts& parts) -> std::unique_ptr<Scheduler> {
    return std::make_unique<Slurm>(parts.platform, parts.requests, parts.priority, parts.placement);
  };
  return {.make = make, .heeds_scored_orders = false, .heeds_estimates = false};
}

}  // namespace tercel
