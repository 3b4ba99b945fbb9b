#include <fmt/format.h>

#include <set>
#include <unordered_map>

#include "base/error.h"
#include "base/text.h"
#include "sim/custom/child_policy.h"
#include "sim/custom/registry.h"
#include "sim/scheduling/reservation.h"
#include "sim/scheduling/scheduler_type.h"

namespace tercel {
namespace {

policy::Amounts amounts_of(const Resources& per_node, double nodes = 1) {
  const Totals totals = totals_of(per_node, nodes);
  return {totals[kCores], totals[kMemory], totals[kGpus]};
}

/// Shows a policy the cluster in the public interface's terms, and checks each decision so that it can say what was
/// wrong, as an InputError.
class PolicyHost final : public Scheduler, policy::Machine {
 public:
  PolicyHost(std::unique_ptr<policy::Policy> policy, const Placement& placement, uint64_t seed)
      : policy_(std::move(policy)), placement_(placement), seed_(seed) {}

  void on_queued(const Cluster& cluster, JobId id) override {
    cluster_ = &cluster;
    idle_passes_ = 0;
    const Request& request = cluster.requests.jobs[id];
    Known& known = jobs_[id];
    policy::Job& job = known.job;
    for (OptionId option = request.first_option + job.options.size(); option < request.end_option; ++option)
      job.options.push_back(describe(option));
    static_cast<policy::Option&>(job) = job.options.front();
    job.id = id + 1;
    job.user = request.user;
    job.account = request.account;
    job.submit = in_seconds(request.submit);
    known.arrival = ++arrivals_;
    waiting_.emplace(known.arrival, &job);
    policy_->on_queued(job);
  }

  void on_withdrawn(const Cluster& /*cluster*/, JobId id) override {
    waiting_.erase(jobs_.at(id).arrival);
    policy_->on_withdrawn(jobs_.at(id).job);
    jobs_.erase(id);
  }

  void on_started(const Cluster& cluster, const Attempt& attempt) override {
    // One that was running when the replay opened has never been queued.
    if (!jobs_.contains(attempt.job)) on_queued(cluster, attempt.job);
    idle_passes_ = 0;
    waiting_.erase(jobs_.at(attempt.job).arrival);
    jobs_.at(attempt.job).attempt = &attempt;
    add_to_free(attempt, -1);
    policy_->on_started(running_of(attempt));
  }

  void on_extended(const Cluster& /*cluster*/, const Attempt& attempt) override {
    policy_->on_extended(running_of(attempt));
  }

  void on_released(const Cluster& cluster, const Attempt& attempt) override {
    add_to_free(attempt, 1);
    Known& ended = jobs_.at(attempt.job);
    ended.service = attained_service(ended.job);
    ended.attempt = nullptr;
    policy_->on_ended(ended.job, in_seconds(cluster.now - attempt.start));
    if (!attempt.is_followed) jobs_.erase(attempt.job);
  }

  void decide(const Cluster& cluster, Decisions& decisions) override {
    constexpr int kMostIdlePasses = 100'000;
    cluster_ = &cluster;
    decisions_ = &decisions;
    try {
      policy_->decide(*this);
    } catch (const InputError&) {
      throw;
    } catch (const std::exception& error) {
      refuse(std::string("threw an exception: ") + error.what());
    }
    if (cluster.running.empty() && ++idle_passes_ > kMostIdlePasses)
      refuse("has asked to be woken 100,000 times in a row, and left jobs waiting on an idle machine");
  }

 private:
  struct Known {
    policy::Job job;
    uint64_t arrival = 0;
    /// Of the attempts that have ended.
    double service = 0;
    /// Null unless it runs.
    const Attempt* attempt = nullptr;
  };

  [[noreturn]] void refuse(std::string_view what) const {
    throw InputError(fmt::format("at {} s the policy {}", now(), what));
  }

  [[nodiscard]] policy::Option describe(OptionId id) const {
    const Option& option = cluster_->requests.options[id];
    const Shape& shape = cluster_->requests.shapes[option.shape];
    return {cluster_->platform.partitions[shape.partition].name,
            shape.nodes,
            shape.whole_nodes,
            amounts_of(cluster_->nodes.held(shape, shape.eligible.first()), shape.nodes),
            in_seconds(cluster_->requests.limit_of(id)),
            in_seconds(option.estimate)};
  }

  [[nodiscard]] policy::Running running_of(const Attempt& attempt) const {
    return {&jobs_.at(attempt.job).job, attempt.option - cluster_->requests.jobs[attempt.job].first_option,
            in_seconds(attempt.start), in_seconds(attempt.expected_end), attempt.nodes};
  }

  void add_to_free(const Attempt& attempt, int sign) {
    for (const NodeId node : attempt.nodes) {
      const Resources& held = cluster_->nodes.held(cluster_->requests.shape_of(attempt.option), node);
      for (int i = 0; i < kResourceCount; ++i) held_[i] -= int64_t{sign} * held[i];
    }
  }

  /// Of a job that the policy may have made up, or kept for too long.
  [[nodiscard]] const Known& known(const policy::Job& job, std::string_view action) const {
    const auto found = jobs_.find(job.id - 1);
    if (found == jobs_.end()) refuse(fmt::format("{} job {}, which is neither waiting nor running", action, job.id));
    return found->second;
  }

  [[nodiscard]] OptionId option_of(const policy::Job& job, size_t index, std::string_view action) const {
    if (index >= known(job, action).job.options.size())
      refuse(fmt::format("{} option {} of job {}, which has no such option", action, index, job.id));
    return cluster_->requests.jobs[job.id - 1].first_option + static_cast<OptionId>(index);
  }

  template <class Test>
  [[nodiscard]] std::optional<size_t> first_option_that(const policy::Job& job, Test test) const {
    const OptionId first = option_of(job, 0, "named");
    for (OptionId option = first; option < cluster_->requests.jobs[job.id - 1].end_option; ++option) {
      if (test(option)) return option - first;
    }
    return std::nullopt;
  }

  [[nodiscard]] std::optional<size_t> first_startable(const policy::Job& job) const {
    return first_option_that(job, [&](OptionId option) { return is_startable(option); });
  }

  [[nodiscard]] bool is_startable(OptionId option) const {
    return cluster_->nodes.fits(cluster_->requests.shape_of(option)) && !cluster_->objection(option) &&
           !is_shut_out(option, true);
  }

  /// Whether too few of the nodes that are free, or else of all its nodes, are open to it.
  [[nodiscard]] bool is_shut_out(OptionId option, bool of_free_nodes) const {
    if (cluster_->availability.is_constant()) return false;
    const Shape& shape = cluster_->requests.shape_of(option);
    holders_ = shape.eligible;
    if (of_free_nodes) cluster_->nodes.find_holders(shape, holders_);
    cluster_->availability.close(shape, cluster_->now, cluster_->requests.options[option].estimate, holders_);
    return holders_.count() < shape.nodes;
  }

  void check_node(policy::Node node) const {
    if (node >= node_count())
      refuse(fmt::format("named node {}, but they are numbered from 0 to {}", node, node_count() - 1));
  }

  [[nodiscard]] double now() const override { return in_seconds(cluster_->now); }
  [[nodiscard]] uint64_t seed() const override { return seed_; }
  [[nodiscard]] size_t node_count() const override { return cluster_->nodes.size(); }

  [[nodiscard]] std::vector<const policy::Job*> waiting() const override {
    std::vector<const policy::Job*> jobs;
    jobs.reserve(waiting_.size());
    for (const auto& [arrival, job] : waiting_) jobs.push_back(job);
    return jobs;
  }

  [[nodiscard]] std::vector<policy::Running> running() const override {
    std::vector<policy::Running> jobs;
    for (const RunningJob& job : cluster_->running) jobs.push_back(running_of(*job.attempt));
    return jobs;
  }

  [[nodiscard]] policy::Amounts capacity_of(policy::Node node) const override {
    check_node(node);
    return amounts_of(cluster_->platform.type_of(node).capacity);
  }

  [[nodiscard]] policy::Amounts free_on(policy::Node node) const override {
    check_node(node);
    return amounts_of(cluster_->nodes.free(node));
  }

  [[nodiscard]] policy::Amounts free() const override {
    const auto left = [&](int resource) {
      return cluster_->platform.capacity(resource) - static_cast<double>(held_[resource]);
    };
    return {left(kCores), left(kMemory), left(kGpus) / kSharesPerDevice};
  }

  [[nodiscard]] std::vector<policy::Node> eligible_nodes(const policy::Job& job, size_t option) const override {
    std::vector<policy::Node> nodes;
    cluster_->requests.shape_of(option_of(job, option, "named")).eligible.for_each([&](NodeId node) {
      nodes.push_back(node);
    });
    return nodes;
  }

  [[nodiscard]] bool is_held(const policy::Job& job) const override {
    return !first_option_that(
        job, [&](OptionId option) { return !cluster_->objection(option) && !is_shut_out(option, false); });
  }

  [[nodiscard]] bool can_start(const policy::Job& job) const override { return first_startable(job).has_value(); }

  [[nodiscard]] double expected_start(const policy::Job& job) const override {
    Time earliest = kNever;
    static_cast<void>(first_option_that(job, [&](OptionId option) {
      reservation_.make(*cluster_, cluster_->requests.shape_of(option), Duration(1));
      earliest = std::min(earliest, reservation_.shadow());
      return false;
    }));
    return in_seconds(earliest);
  }

  void start(const policy::Job& job) override { start(job, first_startable(job).value_or(0), {}); }

  void start(const policy::Job& job, size_t index, std::span<const policy::Node> nodes) override {
    const OptionId option = option_of(job, index, "started");
    const Shape& shape = cluster_->requests.shape_of(option);
    const auto refuse_start = [&](std::string_view cause) { refuse(fmt::format("started job {}, {}", job.id, cause)); };
    decisions_->recall(job.id - 1);
    if (!waiting_.contains(known(job, "started").arrival)) refuse_start("which is not waiting");
    if (const auto reason = cluster_->objection(option)) refuse_start(fmt::format("which {} holds", *reason));
    if (!cluster_->nodes.fits(shape)) refuse_start("for which its nodes have no room");
    std::vector<NodeId> chosen(nodes.begin(), nodes.end());
    // A policy is not told of closed nodes, so a job that they keep out goes on waiting, and is no error.
    if (is_shut_out(option, true)) return;
    cluster_->find_holders(option, open_);
    if (chosen.empty()) placement_.pick(cluster_->nodes, shape, open_, shape.nodes, chosen);
    cluster_->nodes.find_holders(shape, holders_);
    if (std::ssize(chosen) != shape.nodes)
      refuse_start(fmt::format("which needs {}, on {}", counted(shape.nodes, "node"), chosen.size()));
    for (const NodeId node : chosen) {
      check_node(node);
      if (!holders_.contains(node))
        refuse_start(fmt::format("on node {}, which cannot hold it or is named twice", node));
      holders_.set(node, false);
    }
    if (std::ranges::all_of(chosen, [&](NodeId node) { return open_.contains(node); }))
      decisions_->start(option, chosen);
  }

  const Attempt& stoppable(const policy::Job& job, std::string_view action) const {
    const auto found = jobs_.find(job.id - 1);
    if (found == jobs_.end() || found->second.attempt == nullptr || found->second.attempt->start == cluster_->now)
      refuse(fmt::format("{} job {}, which has not been running", action, job.id));
    return *found->second.attempt;
  }

  void preempt(const policy::Job& job) override {
    constexpr int kMostPreemptions = 10'000;
    if (stoppable(job, "preempted").number > kMostPreemptions)
      refuse(
          fmt::format("has preempted job {} 10,000 times; a job keeps only the work that it has checkpointed", job.id));
    decisions_->preempt(job.id - 1, {});
  }

  void suspend(const policy::Job& job) override {
    constexpr int kMostSuspensions = 1'000'000;
    if (stoppable(job, "suspended").number > kMostSuspensions)
      refuse(fmt::format("has suspended job {} a million times; a job gets nowhere until its `resume_time` has passed",
                         job.id));
    decisions_->suspend(job.id - 1);
  }

  [[nodiscard]] bool can_start_on(const policy::Job& job, size_t index,
                                  std::span<const policy::Node> nodes) const override {
    const OptionId option = option_of(job, index, "named");
    return is_startable(option) && std::ranges::all_of(nodes, [&](policy::Node node) {
             check_node(node);
             return cluster_->nodes.can_hold(cluster_->requests.shape_of(option), node);
           });
  }

  [[nodiscard]] std::string device_of(const policy::Job& job, size_t option) const override {
    const Shape& shape = cluster_->requests.shape_of(option_of(job, option, "named"));
    std::set<std::string> devices;
    for (const NodeType& type : cluster_->platform.node_types) {
      const auto asked = std::ranges::find_if(
          type.accelerators, [&](const Accelerators& group) { return shape.asked[group.resource] > 0; });
      if (type.has_node_in(shape.eligible))
        devices.insert(asked != type.accelerators.end() ? asked->device.name : type.cpu.name);
    }
    return fmt::format("{}", fmt::join(devices, ","));
  }

  [[nodiscard]] double speed_of(const policy::Job& job, size_t option) const override {
    return cluster_->requests.speeds.at(option_of(job, option, "named"));
  }

  [[nodiscard]] std::string application_of(const policy::Job& job) const override {
    const Requests& requests = cluster_->requests;
    return requests.application_names[requests.applications.at(known(job, "named").job.id - 1)];
  }

  [[nodiscard]] double attained_service(const policy::Job& job) const override {
    const Known& its = known(job, "named");
    return its.service + (its.attempt == nullptr ? 0
                                                 : in_seconds(cluster_->now - its.attempt->start) *
                                                       width_of(cluster_->requests.shape_of(its.attempt->option)));
  }

  void wake_at(double time) override {
    if (!(time > now() && time <= now() + in_seconds(kLongestDuration)))
      refuse(fmt::format("asked to be woken at {} s, which is not within the next ten years", time));
    decisions_->wake_at(std::max(Time(from_seconds(time)), cluster_->now + Duration(1)));
  }

  std::unique_ptr<policy::Policy> policy_;
  const Placement& placement_;
  uint64_t seed_;
  const Cluster* cluster_ = nullptr;
  Decisions* decisions_ = nullptr;
  /// Those that wait or run.
  std::unordered_map<JobId, Known> jobs_;
  /// By arrival.
  std::map<uint64_t, const policy::Job*> waiting_;
  uint64_t arrivals_ = 0;
  std::array<int64_t, kResourceCount> held_{};
  int idle_passes_ = 0;
  mutable NodeSet holders_;
  NodeSet open_;
  mutable Reservation reservation_;
};

/// In a child process, or in this one.
std::unique_ptr<policy::Policy> make_policy(const CustomSettings& settings) {
  if (!settings.command.empty()) return make_child_policy(settings);
  const auto found = custom_policies().find(settings.policy);
  if (found == custom_policies().end())
    throw InputError(
        "the policy " + in_quotes(settings.policy) +
        " is not in this program; run the one that was built with it, or for a built-in scheduler set `kind`");
  return found->second();
}

}  // namespace

SchedulerType custom_scheduler() {
  const auto make = [](const SchedulerParts& parts) -> std::unique_ptr<Scheduler> {
    return std::make_unique<PolicyHost>(make_policy(parts.platform.scheduler.custom), parts.placement, parts.seed);
  };
  return {.make = make, .heeds_priority = false, .heeds_scored_orders = false};
}

}  // namespace tercel
