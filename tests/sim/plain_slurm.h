#pragma once

#include <utility>

#include "sim/scheduling/multifactor.h"
#include "sim/scheduling/slurm/plan.h"

namespace tercel::test {

/// Slurm's passes with no short cut: every timer ticks, every pass sorts the whole queue, and backfill plans every
/// job. It shares the search for one job's reservation, and takes no preemption or `batch_sched_delay`.
class PlainSlurm : public Scheduler {
 public:
  PlainSlurm(const Platform& platform, const Requests& requests)
      : priority(platform, requests),
        settings_(platform.scheduler.slurm),
        choice_(platform),
        preemption_(platform, requests, choice_),
        forecast_(platform, choice_, preemption_),
        plan_(platform, forecast_) {}

  void on_queued(const Cluster& /*cluster*/, JobId job) override {
    waiting_.insert(job);
    has_news_ = true;
  }
  void on_withdrawn(const Cluster& /*cluster*/, JobId job) override { waiting_.erase(job); }
  void on_started(const Cluster& cluster, const Attempt& attempt) override { forecast_.note_start(cluster, attempt); }
  void on_released(const Cluster& /*cluster*/, const Attempt& attempt) override {
    forecast_.note_release(attempt);
    has_news_ = true;
  }

  void decide(const Cluster& cluster, Decisions& decisions) override {
    priority.settle(cluster.now);
    const bool is_new_instant = std::exchange(last_, cluster.now) != cluster.now;
    const auto ticks = [&](Duration interval) {
      return is_new_instant && (cluster.now - Time()) % interval == Duration::zero();
    };
    if (std::exchange(has_news_, false) || ticks(settings_.sched_interval))
      run_main(cluster, decisions, ticks(settings_.sched_interval) ? SIZE_MAX : settings_.default_queue_depth);
    if (ticks(settings_.bf_interval)) run_backfill(cluster, decisions);
    if (!waiting_.empty()) decisions.wake_at(cluster.now + std::chrono::seconds(1));
  }

  Multifactor priority;

 private:
  /// Calls `visit` on the first `most` options that still wait and are not held.
  template <class Visit>
  void walk(const Cluster& cluster, size_t most, Visit visit) {
    const Requests& requests = cluster.requests;
    std::set<std::tuple<int64_t, Time, OptionId>> queue;
    for (const JobId job : waiting_) {
      for (OptionId option = requests.jobs[job].first_option; option < requests.jobs[job].end_option; ++option)
        queue.emplace(priority.rank(requests, option), priority.seniority(requests, job), option);
    }
    for (const auto& [rank, seniority, option] : queue) {
      if (most == 0 || !waiting_.contains(requests.options[option].job) || cluster.objection(option)) continue;
      --most;
      NodeSet free;
      cluster.nodes.find_holders(requests.shape_of(option), free);
      visit(option, free);
    }
  }

  bool try_start(const Cluster& cluster, Decisions& decisions, OptionId option, const NodeSet& free) {
    const Shape& shape = cluster.requests.shape_of(option);
    if (free.count() < shape.nodes) return false;
    std::vector<NodeId> chosen;
    choice_.pick(cluster.nodes, shape, free, shape.nodes, chosen);
    waiting_.erase(cluster.requests.options[option].job);
    decisions.start(option, chosen);
    return true;
  }

  void run_main(const Cluster& cluster, Decisions& decisions, size_t depth) {
    NodeSet closed(cluster.nodes.size());
    walk(cluster, depth, [&](OptionId option, NodeSet& free) {
      if (!try_start(cluster, decisions, option, free -= closed))
        closed |= cluster.platform.partitions[cluster.requests.shape_of(option).partition].nodes;
    });
  }

  void run_backfill(const Cluster& cluster, Decisions& decisions) {
    plan_.clear();
    walk(cluster, settings_.bf_max_job_test, [&](OptionId option, NodeSet& free) {
      plan_.close(cluster.now + cluster.requests.options[option].estimate, free);
      if (!try_start(cluster, decisions, option, free)) plan_.reserve(cluster, option, free);
    });
  }

  const SlurmSettings& settings_;
  Consecutive choice_;
  Preemption preemption_;
  Forecast forecast_;
  BackfillPlan plan_;
  std::set<JobId> waiting_;
  bool has_news_ = false;
  Time last_ = kNever;
};

}  // namespace tercel::test
