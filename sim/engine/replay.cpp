#include "sim/engine/replay.h"

#include <fmt/core.h>

#include <deque>
#include <queue>
#include <stdexcept>
#include <unordered_map>
#include <utility>

namespace tercel {
namespace {

class Engine final : Decisions {
 public:
  Engine(const Platform& platform, const Jobs& jobs, const Policies& policies, Arrivals& arrivals, Observer& observer)
      : jobs_(jobs),
        scheduler_(policies.scheduler),
        arrivals_(arrivals),
        pacer_(policies.pacer),
        cluster_{platform, jobs.requests, policies.gates, NodePool(platform)},
        whereabouts_(jobs.requests.jobs.size(), kAbsent) {
    for (Gate* gate : policies.gates) {
      gate->on_open(cluster_);
      observers_.add(*gate);
    }
    observers_.add(observer);
  }

  Outcome run() {
    for (const Arrivals::Running& job : arrivals_.running_at_zero()) begin(job.option, job.nodes, job.start);
    const bool is_one_by_one = cluster_.platform.scheduler.same_instant == SchedulerSettings::SameInstant::kOneByOne;
    for (Time next = next_event(); next != kNever; next = next_event()) {
      cluster_.now = std::max(cluster_.now, next);
      is_one_by_one ? handle_one_by_one() : handle_together();
    }
    outcome_.stranded = waiting_;
    return outcome_;
  }

 private:
  /// A running job's whereabouts is the index of its slot; these stand for the other states.
  static constexpr uint32_t kAbsent = UINT32_MAX;
  static constexpr uint32_t kWaiting = UINT32_MAX - 1;

  struct Slot {
    Attempt attempt;
    std::set<RunningJob>::iterator running;
    uint64_t serial = 0;
    /// kNever once it has ended, which voids its entries in `ends_`.
    Time end = kNever;
  };

  struct End {
    Time time;
    uint64_t serial;
    uint32_t slot;
    bool operator>(const End& other) const { return time != other.time ? time > other.time : serial > other.serial; }
  };

  [[nodiscard]] bool is_current(const End& end) const {
    return slots_[end.slot].serial == end.serial && slots_[end.slot].end == end.time;
  }

  Time next_end() {
    while (!ends_.empty() && !is_current(ends_.top())) ends_.pop();
    return ends_.empty() ? kNever : ends_.top().time;
  }

  Time next_event() {
    if (waiting_ == 0 && cluster_.running.empty()) wake_times_.clear();
    return std::min({next_end(), arrivals_.next_time(), wake_times_.empty() ? kNever : *wake_times_.begin()});
  }

  /// All that end now are taken before any is finished, since a pacer may move ends in between.
  void collect_due_ends() {
    due_.clear();
    for (; next_end() <= cluster_.now; ends_.pop()) {
      due_.push_back(ends_.top().slot);
      slots_[due_.back()].end = kNever;
    }
  }

  void handle_together() {
    collect_due_ends();
    for (const uint32_t slot : due_) finish(slot);
    while (arrivals_.next_time() <= cluster_.now) admit(arrivals_.take_next());
    take_wake_up();
    pass();
  }

  void handle_one_by_one() {
    collect_due_ends();
    for (uint32_t& slot : due_) {
      if (slots_[slot].attempt.expected_end <= cluster_.now) finish(std::exchange(slot, kAbsent));
    }
    while (arrivals_.next_time() <= cluster_.now) {
      const JobId job = arrivals_.take_next();
      admit(job);
      if (fits_now(job)) pass();
    }
    for (const uint32_t slot : due_) {
      if (slot != kAbsent) finish(slot);
      pass();
    }
    if (take_wake_up()) pass();
  }

  bool take_wake_up() { return !wake_times_.empty() && wake_times_.erase(cluster_.now) > 0; }

  [[nodiscard]] bool fits_now(JobId job) const {
    const Request& request = jobs_.requests.jobs[job];
    for (OptionId option = request.first_option; option < request.end_option; ++option) {
      if (cluster_.nodes.fits(jobs_.requests.shape_of(option))) return true;
    }
    return false;
  }

  void pass() {
    scheduler_.decide(cluster_, *this);
    while (!preempted_.empty()) {
      for (const JobId job : std::exchange(preempted_, {})) enqueue(job);
      scheduler_.decide(cluster_, *this);
    }
  }

  void admit(JobId job) {
    const Request& request = jobs_.requests.jobs[job];
    if (request.first_option < request.end_option) return enqueue(job);
    ++outcome_.rejected;
    observers_.on_rejected(job, cluster_.now);
  }

  void enqueue(JobId job) {
    whereabouts_[job] = kWaiting;
    ++waiting_;
    observers_.on_queued(job, cluster_.now);
    scheduler_.on_queued(cluster_, job);
  }

  void start(OptionId option, std::span<const NodeId> nodes) override {
    if (option >= jobs_.requests.options.size()) throw std::logic_error("the scheduler started an unknown option");
    const JobId job = jobs_.requests.options[option].job;
    if (whereabouts_[job] != kWaiting) refuse(job, "start it while it is not waiting");
    if (const auto reason = cluster_.objection(option)) refuse(job, fmt::format("start it past {}", *reason));
    --waiting_;
    begin(option, nodes, cluster_.now);
  }

  void preempt(JobId job) override {
    if (job >= whereabouts_.size() || whereabouts_[job] >= kWaiting) refuse(job, "preempt it while it is not running");
    const uint32_t slot = whereabouts_[job];
    if (slots_[slot].attempt.start == cluster_.now) refuse(job, "preempt it in the instant that it started");
    if (slots_[slot].end == kNever) return;  // It ends in this instant anyway.
    ++preemptions_[job];
    preempted_.push_back(job);
    release(slot, Ending::kPreempted);
  }

  void wake_at(Time time) override {
    if (time <= cluster_.now) throw std::logic_error("the scheduler asked to be woken at a time that has passed");
    wake_times_.insert(time);
  }

  [[noreturn]] static void refuse(JobId job, std::string_view action) {
    throw std::logic_error(fmt::format("job number {}: the scheduler tried to {}", job + 1, action));
  }

  void take_nodes(JobId job, const Shape& shape, std::vector<NodeId>& nodes) {
    std::ranges::sort(nodes);
    if (std::ssize(nodes) != shape.nodes || std::ranges::adjacent_find(nodes) != nodes.end()) {
      refuse(job, "start it on the wrong number of nodes");
    }
    for (const NodeId node : nodes) {
      if (node >= cluster_.nodes.size() || !cluster_.nodes.can_hold(shape, node)) {
        refuse(job, "start it on a node that cannot hold it");
      }
      cluster_.nodes.take(shape, node);
    }
  }

  void begin(OptionId option_id, std::span<const NodeId> nodes, Time start) {
    const Option& option = jobs_.requests.options[option_id];
    const Shape& shape = jobs_.requests.shapes[option.shape];
    if (free_slots_.empty()) {
      free_slots_.push_back(static_cast<uint32_t>(slots_.size()));
      slots_.emplace_back();
    }
    const uint32_t index = whereabouts_[option.job] = free_slots_.back();
    free_slots_.pop_back();
    Slot& slot = slots_[index];
    const auto earlier = preemptions_.find(option.job);
    slot.attempt = {option.job,
                    option_id,
                    earlier == preemptions_.end() ? 1 : earlier->second + 1,
                    start,
                    start + option.estimate,
                    std::move(slot.attempt.nodes)};
    slot.attempt.nodes.assign(nodes.begin(), nodes.end());
    take_nodes(option.job, shape, slot.attempt.nodes);
    slot.serial = ++starts_;
    slot.running = cluster_.running.insert({slot.attempt.expected_end, slot.serial, &shape, &slot.attempt}).first;
    set_end(index, start + jobs_.records[option_id].runtime);
    observers_.on_start(slot.attempt);
    if (pacer_ != nullptr) move_ends(pacer_->on_start(slot.attempt, slot.end));
  }

  void set_end(uint32_t slot, Time end) {
    slots_[slot].end = std::max(end, cluster_.now);
    ends_.push({slots_[slot].end, slots_[slot].serial, slot});
  }

  void move_ends(const std::vector<Pacer::Move>& moves) {
    for (const auto& [job, end] : moves) {
      const uint32_t slot = whereabouts_.at(job);
      if (slot < kWaiting && slots_[slot].end != kNever) set_end(slot, end);
    }
  }

  void finish(uint32_t slot) {
    release(slot, Ending::kFinished);
    ++outcome_.finished;
    arrivals_.on_finished(slots_[slot].attempt.job, cluster_.now);
  }

  void release(uint32_t index, Ending ending) {
    Slot& slot = slots_[index];
    for (const NodeId node : slot.attempt.nodes) cluster_.nodes.release(*slot.running->shape, node);
    cluster_.running.erase(slot.running);
    slot.end = kNever;
    whereabouts_[slot.attempt.job] = kAbsent;
    free_slots_.push_back(index);
    observers_.on_end(slot.attempt, cluster_.now, ending);
    scheduler_.on_released(cluster_, slot.attempt);
    if (pacer_ != nullptr) move_ends(pacer_->on_end(slot.attempt, cluster_.now));
  }

  const Jobs& jobs_;
  Scheduler& scheduler_;
  Arrivals& arrivals_;
  Pacer* pacer_;
  Observers observers_;
  Cluster cluster_;
  Outcome outcome_;

  std::vector<uint32_t> whereabouts_;
  /// A deque, because the cluster points at the attempts.
  std::deque<Slot> slots_;
  std::vector<uint32_t> free_slots_;
  std::priority_queue<End, std::vector<End>, std::greater<>> ends_;
  std::vector<uint32_t> due_;
  std::set<Time> wake_times_;
  std::vector<JobId> preempted_;
  std::unordered_map<JobId, int> preemptions_;
  size_t waiting_ = 0;
  uint64_t starts_ = 0;
};

}  // namespace

Outcome replay(const Platform& platform, const Jobs& jobs, const Policies& policies, Observer& observer) {
  RecordedArrivals recorded(jobs.requests);
  return Engine(platform, jobs, policies, policies.arrivals != nullptr ? *policies.arrivals : recorded, observer).run();
}

}  // namespace tercel
