#include "sim/studies/size/missed_target.h"

#include <queue>

#include "sim/scheduling/policies.h"

namespace tercel {
namespace {

/// Notes which gate held each job when its allowed wait ran out. It is a gate only so that it can ask the others; it
/// holds nothing, and comes first, so that it sees them as they were before each event.
class LateJobs : public Gate {
 public:
  explicit LateJobs(Duration wait) : wait_(wait) {}

  void on_open(const Cluster& cluster) override { cluster_ = &cluster; }
  void on_queued(JobId job, Time since) override {
    ask_gates();
    waiting_.insert(job);
    deadlines_.emplace(since + wait_, job);
  }
  void on_withdrawn(JobId job, Time /*now*/) override {
    ask_gates();
    waiting_.erase(job);
  }
  void on_start(const Attempt& attempt) override { on_withdrawn(attempt.job, attempt.start); }
  void on_end(const Attempt& /*attempt*/, Time /*now*/, Ending /*ending*/) override { ask_gates(); }
  [[nodiscard]] std::optional<std::string_view> objection(OptionId /*option*/) const override { return std::nullopt; }
  [[nodiscard]] uint64_t group_of(OptionId /*option*/) const override { return 0; }
  [[nodiscard]] bool goes_by_shape(OptionId /*option*/) const override { return false; }
  [[nodiscard]] bool may_close(OptionId /*option*/) const override { return false; }

  /// By job, what held it when its time ran out, if anything did.
  std::map<JobId, std::string> objections;

 private:
  void ask_gates() {
    for (; !deadlines_.empty() && deadlines_.top().first < cluster_->now; deadlines_.pop()) {
      const JobId job = deadlines_.top().second;
      if (!waiting_.contains(job)) continue;
      if (const auto reason = cluster_->objection(cluster_->requests.jobs[job].first_option);
          reason && *reason != kAnotherOption)
        objections[job] = *reason;
    }
  }

  Duration wait_;
  const Cluster* cluster_ = nullptr;
  std::set<JobId> waiting_;
  std::priority_queue<std::pair<Time, JobId>, std::vector<std::pair<Time, JobId>>, std::greater<>> deadlines_;
};

}  // namespace

Finding why_target_is_missed(const config::Target& target, const Prepared& prepared, int nodes, int year,
                             double share) {
  enum Cause { kHeld, kRefused, kOther };
  const SitePolicies site(prepared.platform, prepared.projected.jobs.requests, prepared.seed);
  const Duration wait = wait_of(target);
  LateJobs late(wait);
  Policies policies = site.borrow();
  if (!policies.gates.empty()) policies.gates.insert(policies.gates.begin(), &late);
  Observer nobody;
  const Run run = run_replay(prepared, prepared.platform, policies, nobody);

  const std::vector<double> weights = weights_in(target, prepared);
  std::map<std::pair<Cause, std::string>, double> causes{{{kOther, ""}, 0}};
  for (const auto& [job, reason] : prepared.projected.rejections)
    causes[{kRefused, prepared.projected.reasons[reason]}] += weights[job];
  for (const Entry& entry : run.books.entries) {
    if (!entry.is_last || starts_within(wait, entry) || entry.fate == Entry::Fate::kRejected) continue;
    const auto objection = late.objections.find(entry.job);
    causes[objection != late.objections.end() ? std::pair(kHeld, objection->second)
                                              : std::pair(kOther, std::string())] += weights[entry.job];
  }
  double all = 0;
  for (const auto& [cause, weight] : causes) all += weight;
  const auto& [cause, weight] = *std::ranges::max_element(causes, {}, [](const auto& one) { return one.second; });
  return {Finding::Code::kTargetOutOfReach,
          year == 1 ? Severity::kStop : Severity::kWarning,
          {1.0 * year, 1.0 * nodes, share, all > 0 ? weight / all : 1, static_cast<double>(target.by()),
           static_cast<double>(cause.first), own_name_of(target).empty() ? 0.0 : 1.0},
          {own_name_of(target), cause.second}};
}

}  // namespace tercel
