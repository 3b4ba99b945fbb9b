#include <set>

#include "sim/scheduling/suspending/reshuffle.h"

namespace tercel {
namespace {

/// Discretised two-dimensional least attained service, from Gu et al., "Tiresias: A GPU Cluster Manager for Distributed
/// Deep Learning", NSDI 2019. A pass is O(jobs present), unless nothing waits.
class Tiresias final : public Scheduler {
 public:
  explicit Tiresias(const SchedulerParts& parts)
      : settings_(parts.platform.scheduler.tiresias),
        requests_(parts.requests),
        reshuffle_(parts.platform, parts.placement) {}

  void on_queued(const Cluster& cluster, JobId job) override {
    const auto [found, is_new] = jobs_.try_emplace(job, JobState{job});
    JobState& state = found->second;
    if (is_new) queues_[0].push_back(&state);
    state.since = cluster.now;
    state.is_waiting = true;
    ++waiting_;
    if (state.queue > 0) expect(state, settings_.promote_after * state.seconds);
  }

  void on_withdrawn(const Cluster& /*cluster*/, JobId job) override {
    --waiting_;
    forget(jobs_.at(job));
  }

  void on_started(const Cluster& cluster, const Attempt& attempt) override {
    // One that was running when the replay opened has never been queued.
    if (!jobs_.contains(attempt.job)) on_queued(cluster, attempt.job);
    JobState& state = jobs_.at(attempt.job);
    --waiting_;
    state.is_waiting = false;
    state.attempt = &attempt;
    state.since = attempt.start;
    state.first_start = std::min(state.first_start, attempt.start);
    expect_demotion(state);
  }

  void on_released(const Cluster& cluster, const Attempt& attempt) override {
    JobState& state = jobs_.at(attempt.job);
    if (!attempt.is_followed) return forget(state);
    count_service(state, cluster.now);
    state.attempt = nullptr;
    expect(state, kUnlimited);
  }

  void decide(const Cluster& cluster, Decisions& decisions) override {
    while (!changes_.empty() && changes_.begin()->first <= cluster.now)
      change_queue(jobs_.at(changes_.begin()->second), cluster.now);
    for (bool is_done = waiting_ == 0; !is_done;) is_done = assign_by_rank(cluster, decisions);
    if (waiting_ > 0 && !changes_.empty())
      decisions.wake_at(std::max(changes_.begin()->first, cluster.now + Duration(1)));
  }

 private:
  struct JobState {
    JobId job = 0;
    size_t queue = 0;
    Time first_start = kNever;
    /// Since it was last promoted, and until `since`: the time that it has run, and that times its width.
    double seconds = 0;
    double service = 0;
    Time since;
    bool is_waiting = false;
    const Attempt* attempt = nullptr;
    /// When it will next fall to another queue, or be promoted.
    Time change = kNever;
  };

  void send_to(size_t queue, JobState& state) {
    std::erase(queues_[state.queue], &state);
    queues_[state.queue = queue].push_back(&state);
  }

  void forget(JobState& state) {
    expect(state, kUnlimited);
    std::erase(queues_[state.queue], &state);
    jobs_.erase(JobId{state.job});
  }

  /// Schedules its next change of queue for that many seconds after its `since`.
  void expect(JobState& state, double seconds) {
    changes_.erase({state.change, state.job});
    state.change = seconds < in_seconds(kLongestDuration) ? state.since + from_seconds(seconds) : kNever;
    if (state.change != kNever) changes_.emplace(state.change, state.job);
  }

  void expect_demotion(JobState& state) {
    const double threshold = state.queue < settings_.thresholds.size() ? settings_.thresholds[state.queue] : kUnlimited;
    expect(state, (threshold - state.service) / width_of(requests_.shape_of(state.attempt->option)));
  }

  void count_service(JobState& state, Time now) const {
    const double seconds = in_seconds(now - std::exchange(state.since, now));
    state.seconds += seconds;
    state.service += seconds * width_of(requests_.shape_of(state.attempt->option));
  }

  void change_queue(JobState& state, Time now) {
    if (state.attempt == nullptr) {
      state.seconds = state.service = 0;
      send_to(0, state);
      return expect(state, kUnlimited);
    }
    count_service(state, now);
    send_to(state.queue + 1, state);
    expect_demotion(state);
  }

  bool assign_by_rank(const Cluster& cluster, Decisions& decisions) {
    running_.clear();
    for (std::vector<JobState*>& queue : queues_) {
      if (settings_.by_first_start)
        std::ranges::sort(queue, {}, [](const JobState* one) { return std::pair(one->first_start, one->job); });
      for (const JobState* state : queue) {
        if (state->attempt != nullptr) running_.push_back(state->attempt);
      }
    }
    reshuffle_.begin(cluster, running_);
    for (const std::vector<JobState*>& queue : queues_) {
      for (auto next = queue.begin(); next != queue.end() && reshuffle_.has_room(); ++next) assign_to(**next);
    }
    if (!reshuffle_.carry_out(decisions)) return false;
    for (std::vector<JobState*>& queue : queues_)
      std::stable_partition(queue.begin(), queue.end(), [](const JobState* one) { return one->attempt != nullptr; });
    return true;
  }

  void assign_to(const JobState& state) {
    if (state.attempt != nullptr ? reshuffle_.assign(state.attempt->option) : !state.is_waiting) return;
    const Request request = requests_.jobs[state.job];
    reshuffle_.assign(request.first_option, request.end_option);
  }

  const SchedulerSettings::Tiresias& settings_;
  const Requests& requests_;
  Reshuffle reshuffle_;
  std::unordered_map<JobId, JobState> jobs_;
  /// Each in order of rank.
  std::vector<std::vector<JobState*>> queues_{settings_.thresholds.size() + 1};
  std::set<std::pair<Time, JobId>> changes_;
  size_t waiting_ = 0;
  std::vector<const Attempt*> running_;
};

}  // namespace

SchedulerType tiresias_scheduler() {
  const auto make = [](const SchedulerParts& parts) -> std::unique_ptr<Scheduler> {
    return std::make_unique<Tiresias>(parts);
  };
  return {.make = make, .heeds_priority = false, .heeds_scored_orders = false, .heeds_estimates = false};
}

}  // namespace tercel
