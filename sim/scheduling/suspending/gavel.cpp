#include "sim/scheduling/suspending/reshuffle.h"
#include "sim/scheduling/suspending/time_shares.h"

namespace tercel {
namespace {

/// Max-min fairness over types of device, in rounds, from Narayanan et al., "Heterogeneity-Aware Cluster Scheduling
/// Policies for Deep Learning Workloads", OSDI 2020.
class Gavel final : public Scheduler {
 public:
  explicit Gavel(const SchedulerParts& parts)
      : settings_(parts.platform.scheduler.gavel),
        requests_(parts.requests),
        shares_(parts.platform, parts.requests),
        reshuffle_(parts.platform, parts.placement) {}

  void on_queued(const Cluster& /*cluster*/, JobId job) override {
    const auto [found, is_new] = jobs_.try_emplace(job);
    JobState& state = found->second;
    state.is_waiting = true;
    if (!is_new) return;
    state.options = shares_.options_of(job);
    // Until the next allocation, it has the share that the others have on average.
    state.accounts.assign(state.options.size(), {mean_share_ / static_cast<double>(state.options.size())});
    have_jobs_changed_ = true;
  }

  void on_withdrawn(const Cluster& /*cluster*/, JobId job) override { forget(job); }

  void on_started(const Cluster& cluster, const Attempt& attempt) override {
    // One that was running when the replay opened has never been queued.
    if (!jobs_.contains(attempt.job)) on_queued(cluster, attempt.job);
    jobs_.at(attempt.job).is_waiting = false;
    jobs_.at(attempt.job).attempt = &attempt;
  }

  void on_released(const Cluster& /*cluster*/, const Attempt& attempt) override {
    if (!attempt.is_followed) return forget(attempt.job);
    jobs_.at(attempt.job).attempt = nullptr;
  }

  void decide(const Cluster& cluster, Decisions& decisions) override {
    if (jobs_.empty() || (cluster.now < round_end_ && !cluster.running.empty())) return;
    if (have_jobs_changed_ && (cluster.now >= next_allocation_ || cluster.running.empty())) allocate(cluster.now);
    play_round(cluster, decisions);
    // If nothing could start, it is for the next event to change that.
    if (cluster.running.empty()) return;
    round_end_ = cluster.now + settings_.round;
    decisions.wake_at(round_end_);
  }

 private:
  /// The rounds that one job is owed on one option, and those that it has received.
  struct TimeAccount {
    double share = 0;
    double owed = 0;
    double received = 0;
  };
  struct JobState {
    std::vector<OptionId> options;
    std::vector<TimeAccount> accounts;
    bool is_waiting = false;
    const Attempt* attempt = nullptr;
    bool is_served = false;
  };
  struct Claim {
    double priority;
    JobState* job;
    size_t option;
  };

  void forget(JobId job) {
    jobs_.erase(job);
    have_jobs_changed_ = true;
  }

  void allocate(Time now) {
    std::vector<const std::vector<OptionId>*> options;
    options.reserve(jobs_.size());
    for (const auto& [job, state] : jobs_) options.push_back(&state.options);
    const std::vector<std::vector<double>> shares = shares_.solve(options);
    auto own = shares.begin();
    mean_share_ = 0;
    for (auto& [job, state] : jobs_) {
      for (size_t i = 0; i < state.accounts.size(); ++i) mean_share_ += state.accounts[i].share = (*own)[i];
      ++own;
    }
    mean_share_ /= static_cast<double>(jobs_.size());
    have_jobs_changed_ = false;
    next_allocation_ = now + settings_.least_between_allocations;
  }

  /// By the time that is owed over the time that was received. An option with no share comes last, the fastest first.
  void rank_claims() {
    constexpr double kNoShare = 1e-6;
    claims_.clear();
    for (auto& [job, state] : jobs_) {
      for (size_t i = 0; i < state.accounts.size() && (state.is_waiting || state.attempt != nullptr); ++i) {
        TimeAccount& account = state.accounts[i];
        account.owed += account.share;
        claims_.push_back({account.share > kNoShare ? account.owed / (account.received + 0.5)
                                                    : -1 / requests_.speeds[state.options[i]],
                           &state, i});
      }
    }
    std::ranges::stable_sort(claims_, std::greater(), &Claim::priority);
  }

  void play_round(const Cluster& cluster, Decisions& decisions) {
    rank_claims();
    for (bool is_done = false; !is_done;) is_done = assign_by_rank(cluster, decisions);
    for (const auto& [priority, job, option] : claims_) {
      if (job->is_served && job->attempt != nullptr && job->attempt->option == job->options[option])
        ++job->accounts[option].received;
    }
  }

  bool assign_by_rank(const Cluster& cluster, Decisions& decisions) {
    running_.clear();
    for (auto& [job, state] : jobs_) state.is_served = false;
    for (const Claim& claim : claims_) {
      const Attempt* attempt = claim.job->attempt;
      if (attempt != nullptr && !std::exchange(claim.job->is_served, true)) running_.push_back(attempt);
    }
    reshuffle_.begin(cluster, running_);
    for (auto& [job, state] : jobs_) state.is_served = false;
    for (const auto& [priority, job, option] : claims_) {
      if (!job->is_served) job->is_served = reshuffle_.assign(job->options[option]);
    }
    return reshuffle_.carry_out(decisions);
  }

  const SchedulerSettings::Gavel& settings_;
  const Requests& requests_;
  TimeShares shares_;
  Reshuffle reshuffle_;
  std::map<JobId, JobState> jobs_;
  bool have_jobs_changed_ = false;
  /// Of a job's time, over all its options, in the last allocation.
  double mean_share_ = 1;
  Time round_end_;
  Time next_allocation_;
  std::vector<Claim> claims_;
  std::vector<const Attempt*> running_;
};

}  // namespace

SchedulerType gavel_scheduler() {
  const auto make = [](const SchedulerParts& parts) -> std::unique_ptr<Scheduler> {
    return std::make_unique<Gavel>(parts);
  };
  return {.make = make, .heeds_priority = false, .heeds_scored_orders = false, .heeds_estimates = false};
}

}  // namespace tercel
