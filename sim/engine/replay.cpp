#include "sim/engine/replay.h"

#include <fmt/core.h>

#include <memory>
#include <queue>
#include <set>
#include <stdexcept>
#include <utility>

#include "sim/engine/estimates.h"
#include "sim/engine/holds.h"
#include "sim/engine/progress.h"

namespace tercel {
namespace {

/// When a running job will end.
struct End {
  Time time;
  /// Counts starts, so it orders jobs that end together.
  uint32_t serial = 0;
  uint32_t slot = 0;

  bool operator>(const End& other) const { return time != other.time ? time > other.time : serial > other.serial; }
};
using EndQueue = std::priority_queue<End, std::vector<End>, std::greater<>>;

class Engine final : Decisions {
 public:
  Engine(const Platform& platform, const Jobs& jobs, const Policies& policies, Arrivals& arrivals, Observer& observer)
      : jobs_(jobs),
        policies_(policies),
        scheduler_(policies.scheduler),
        arrivals_(arrivals),
        estimates_(platform.scheduler.estimate == SchedulerSettings::Estimate::kLimit
                       ? nullptr
                       : std::make_unique<Estimates>(jobs, platform.scheduler)),
        cluster_{platform, estimates_ ? estimates_->requests() : jobs.requests, policies.gates, NodePool(platform),
                 Availability(platform, jobs.requests, policies.seed)},
        power_saver_(platform, cluster_.nodes),
        slot_of_job_(jobs.requests.jobs.size(), kAbsent),
        progress_(jobs, platform.scheduler.resume_time) {
    for (Gate* gate : policies.gates) {
      gate->on_open(cluster_);
      observers_.add(*gate);
    }
    if (policies.follower != nullptr) observers_.add(*policies.follower);
    for (const auto& [option, start, nodes] : jobs.opening.past) {
      const Time end = std::min(start + jobs.records[option].runtime, Time());
      observers_.on_past({jobs.requests.options[option].job, option, 1, start, end, nodes}, end);
    }
    if (platform.friction.delays_jobs()) observers_.add(holds_.emplace(jobs));
    if (arrivals.listens()) observers_.add(arrivals);
    observers_.add(observer);
  }

  [[gnu::flatten]] Outcome run() {
    for (const EarlierRun& job : jobs_.opening.running) begin(job.option, job.nodes, job.start);
    if (!cluster_.running.empty()) wake_times_.insert(Time());
    const bool is_one_by_one = cluster_.platform.scheduler.same_instant == SchedulerSettings::SameInstant::kOneByOne;
    for (Time next = next_event(); next != kNever; next = next_event()) {
      cluster_.now = std::max(cluster_.now, next);
      if (!estimate_ends_.empty()) correct_estimates();
      if (power_saver_.is_on()) power_saver_.advance(cluster_.now);
      if (std::min(next_edge_, cluster_.availability.next_change()) <= cluster_.now) open_and_close_nodes();
      if (next_rare_event_ <= cluster_.now) handle_rare_events();
      if (is_one_by_one) {
        handle_one_by_one();
      } else {
        handle_together();
      }
      if (policies_.after_instant) policies_.after_instant(cluster_);
    }
    if (waiting_ > 0) note_stranded();
    outcome_.sleeps = std::move(power_saver_).finish();
    return outcome_;
  }

 private:
  /// In `slot_of_job_`, a running job has the index of its slot, and any other job has one of these.
  static constexpr uint32_t kAbsent = UINT32_MAX;
  static constexpr uint32_t kWithdrawn = UINT32_MAX - 1;
  static constexpr uint32_t kWaiting = UINT32_MAX - 2;

  struct Slot {
    Attempt attempt;
    const Shape* shape = nullptr;
    uint32_t serial = 0;
    /// kNever once it has ended, which voids its entries in `ends_`.
    Time end = kNever;
    int corrections = 0;
  };

  void note_stranded() {
    for (OptionId option = 0; option < jobs_.requests.options.size(); ++option) {
      const JobId job = jobs_.requests.options[option].job;
      if (slot_of_job_[job] != kWaiting) continue;
      std::string& reason = outcome_.stranded[job];
      if (const auto objection = cluster_.objection(option); objection && *objection != kAnotherOption)
        reason = *objection;
    }
  }

  [[nodiscard]] bool is_current(const End& end) const {
    return slots_[end.slot]->serial == end.serial && slots_[end.slot]->end == end.time;
  }

  Time next_end() {
    while (has_stale_ends_ && !ends_.empty() && !is_current(ends_.top())) ends_.pop();
    return ends_.empty() ? kNever : ends_.top().time;
  }

  Time next_event() {
    if (!wake_times_.empty() && waiting_ == 0 && cluster_.running.empty()) wake_times_.clear();
    gate_opening_ = kNever;
    for (Gate* gate : policies_.gates)
      gate_opening_ = std::min(gate_opening_, waiting_ > 0 ? gate->next_opening() : kNever);
    next_rare_event_ = gate_opening_;
    if (!requeues_.empty()) next_rare_event_ = std::min(next_rare_event_, requeues_.begin()->first);
    if (holds_) next_rare_event_ = std::min(next_rare_event_, holds_->next_time());
    if (!delayed_releases_.empty()) next_rare_event_ = std::min(next_rare_event_, delayed_releases_.top().time);
    if (withdrawn_ < jobs_.withdrawals.size())
      next_rare_event_ = std::min(next_rare_event_, jobs_.withdrawals[withdrawn_].first);
    Time next = std::min(std::min(next_end(), arrivals_.next_time()), next_rare_event_);
    if (!cluster_.availability.is_constant()) next = std::min(next, next_change_of_nodes());
    if (!wake_times_.empty()) next = std::min(next, *wake_times_.begin());
    while (!estimate_ends_.empty() && !is_running(estimate_ends_.top())) estimate_ends_.pop();
    return estimate_ends_.empty() ? next : std::min(next, estimate_ends_.top().time);
  }

  /// When nodes next open or close. A change that can affect no job does not count, and is made at the next event.
  [[nodiscard]] Time next_change_of_nodes() const {
    const Availability& availability = cluster_.availability;
    if (waiting_ == 0) return cluster_.running.empty() ? kNever : availability.next_change();
    return std::min(availability.next_change(), cluster_.may_yet_start(last_progress_) ? next_edge_ : kNever);
  }

  [[gnu::noinline]] void open_and_close_nodes() {
    if (cluster_.availability.next_change() <= cluster_.now) last_progress_ = cluster_.now;
    std::set<JobId> lost;
    for (const NodeId node : cluster_.availability.advance(cluster_.now)) {
      for (const RunningJob& job : cluster_.running) {
        const bool goes_on = slots_[slot_of_job_[job.attempt->job]]->end > cluster_.now;
        if (goes_on && job.attempt->start < cluster_.now && std::ranges::binary_search(job.attempt->nodes, node))
          lost.insert(job.attempt->job);
      }
    }
    const Platform& platform = cluster_.platform;
    for (const JobId job : lost)
      preempt(job, {Ending::kNodeFailed,
                    platform.failures.requeue ? std::optional(platform.scheduler.slurm.requeue_delay) : std::nullopt});
    next_edge_ = cluster_.availability.next_edge(cluster_.now);
    ++cluster_.gate_openings;
    wake_times_.insert(cluster_.now);
  }

  [[nodiscard]] bool is_running(const End& entry) const {
    return slots_[entry.slot]->serial == entry.serial && slots_[entry.slot]->end != kNever;
  }

  void correct_estimates() {
    while (!estimate_ends_.empty() && estimate_ends_.top().time <= cluster_.now) {
      const End entry = estimate_ends_.top();
      estimate_ends_.pop();
      Slot& slot = *slots_[entry.slot];
      if (!is_running(entry) || slot.end <= cluster_.now) continue;
      const std::optional<Time> end = estimates_->corrected_end(slot.attempt, slot.corrections++);
      if (!end) continue;
      slot.attempt.expected_end = *end;
      cluster_.running.remove(entry.slot);
      cluster_.running.add(entry.slot, slot.serial, *slot.shape, slot.attempt);
      estimate_ends_.push({*end, entry.serial, entry.slot});
      scheduler_.on_extended(cluster_, slot.attempt);
    }
  }

  /// Gates that open, withdrawals, delayed releases, ends of holds, and requeues. They come first in their instant.
  void handle_rare_events() {
    if (gate_opening_ <= cluster_.now) ++cluster_.gate_openings;
    for (; withdrawn_ < jobs_.withdrawals.size() && jobs_.withdrawals[withdrawn_].first <= cluster_.now; ++withdrawn_) {
      const JobId job = jobs_.withdrawals[withdrawn_].second;
      if (slot_of_job_[job] == kWaiting) scheduler_.on_withdrawn(cluster_, job);
      if (slot_of_job_[job] != kWithdrawn) withdraw(job);
    }
    for (; !delayed_releases_.empty() && delayed_releases_.top().time <= cluster_.now; delayed_releases_.pop()) {
      free_nodes(delayed_releases_.top().slot);
      scheduler_.on_released(cluster_, slots_[delayed_releases_.top().slot]->attempt);
    }
    while (holds_ && holds_->next_time() <= cluster_.now) {
      const Holds::Held held = holds_->take_next();
      if (slot_of_job_[held.job] != kWithdrawn) enqueue(held.job, held.since);
    }
    enqueue_requeued();
    wake_times_.insert(cluster_.now);
  }

  void withdraw(JobId job) {
    waiting_ -= std::exchange(slot_of_job_[job], kWithdrawn) == kWaiting ? 1 : 0;
    observers_.on_withdrawn(job, cluster_.now);
  }

  bool enqueue_requeued() {
    const auto due = requeues_.upper_bound(cluster_.now);
    const bool has_any = due != requeues_.begin();
    while (requeues_.begin() != due) enqueue(requeues_.extract(requeues_.begin()).mapped(), cluster_.now);
    return has_any;
  }

  /// All that end now are taken before any is finished, since a pacer may move ends in between.
  void collect_due_ends() {
    due_.clear();
    for (; next_end() <= cluster_.now; ends_.pop()) {
      due_.push_back(ends_.top().slot);
      slots_[due_.back()]->end = kNever;
    }
  }

  void handle_together() {
    collect_due_ends();
    for (const uint32_t slot : due_) {
      if (estimates_) estimates_->on_finished(slots_[slot]->attempt, cluster_.now);
      finish(slot);
    }
    while (arrivals_.next_time() <= cluster_.now) admit(arrivals_.take_next());
    take_wake_up();
    pass();
  }

  [[gnu::noinline]] void handle_one_by_one() {
    collect_due_ends();
    // A slot that is released may be taken again before its completion's turn.
    std::vector<Attempt> ended;
    for (uint32_t& slot : due_) {
      if (estimates_) ended.push_back(slots_[slot]->attempt);
      if (slots_[slot]->attempt.expected_end <= cluster_.now) finish(std::exchange(slot, kAbsent));
    }
    while (arrivals_.next_time() <= cluster_.now) {
      const JobId job = arrivals_.take_next();
      admit(job);
      if (cluster_.platform.scheduler.passes_at_every_arrival || fits_now(job)) pass();
    }
    for (size_t i = 0; i < due_.size(); ++i) {
      if (estimates_) estimates_->on_finished(ended[i], cluster_.now);
      if (due_[i] != kAbsent) finish(due_[i]);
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
    while (!requeues_.empty() && enqueue_requeued()) scheduler_.decide(cluster_, *this);
  }

  void admit(JobId job) {
    if (slot_of_job_[job] == kWithdrawn) return;
    const Request& request = jobs_.requests.jobs[job];
    const Time since = cluster_.now == Time() ? std::min(request.eligible, Time()) : cluster_.now;
    if (!request.has_options()) {
      ++outcome_.rejected;
      observers_.on_rejected(job, cluster_.now);
    } else if (!holds_ || !holds_->keeps(job, since, cluster_.now)) {
      enqueue(job, since);
    }
  }

  void enqueue(JobId job, Time since) {
    slot_of_job_[job] = kWaiting;
    jobs_.records.prefetch(jobs_.requests.jobs[job].first_option);
    ++waiting_;
    last_progress_ = cluster_.now;
    if (estimates_) estimates_->on_queued(job);
    observers_.on_queued(job, since);
    scheduler_.on_queued(cluster_, job);
  }

  [[gnu::flatten]] void start(OptionId option, std::span<const NodeId> nodes) override {
    take_from_queue(option, nodes);
    begin(option, nodes, cluster_.now);
  }

  [[gnu::noinline]] void start_in_parts(OptionId option, std::vector<UnequalPart> parts) override {
    std::ranges::sort(parts, {}, &UnequalPart::node);
    std::vector<NodeId> nodes(parts.size());
    std::ranges::transform(parts, nodes.begin(), &UnequalPart::node);
    take_from_queue(option, nodes);
    const Split& split = jobs_.requests.shape_of(option).split;
    std::vector<Resources> amounts;
    int missing = split.units;
    for (const UnequalPart& part : parts) {
      amounts.push_back(split.unit.times(part.units));
      missing -= part.units;
    }
    if (missing != 0 || std::ssize(parts) < split.fewest_nodes ||
        std::ranges::min(parts, {}, &UnequalPart::units).units < 1)
      refuse(jobs_.requests.options[option].job, "start it in parts that do not add up");
    begin(option, nodes, cluster_.now, amounts);
  }

  void take_from_queue(OptionId option, std::span<const NodeId> nodes) {
    if (option >= jobs_.requests.options.size()) throw std::logic_error("the scheduler started an unknown option");
    const JobId job = jobs_.requests.options[option].job;
    if (slot_of_job_[job] != kWaiting) refuse(job, "start it while it is not waiting");
    if (const auto reason = cluster_.objection(option)) refuse(job, fmt::format("start it past {}", *reason));
    if (!cluster_.availability.is_constant() && !are_open(option, nodes))
      refuse(job, "start it on a node that is closed");
    --waiting_;
  }

  [[gnu::noinline]] [[nodiscard]] bool are_open(OptionId option, std::span<const NodeId> nodes) const {
    return std::ranges::all_of(nodes, [&](NodeId node) {
      return node < cluster_.nodes.size() &&
             cluster_.availability.open_until(jobs_.requests.shape_of(option), node, cluster_.now) >=
                 cluster_.now + cluster_.requests.options[option].estimate;
    });
  }

  void preempt(JobId job, const Eviction& eviction) override {
    if (job >= slot_of_job_.size() || slot_of_job_[job] >= kWaiting) refuse(job, "preempt it while it is not running");
    const uint32_t slot = slot_of_job_[job];
    if (slots_[slot]->attempt.start == cluster_.now) refuse(job, "preempt it in the instant that it started");
    if (slots_[slot]->end == kNever) return;  // It ends in this instant anyway.
    Attempt& attempt = slots_[slot]->attempt;
    has_stale_ends_ = true;
    attempt.is_followed = eviction.requeue_after.has_value();
    if (eviction.requeue_after) {
      progress_.note_stop(attempt, cluster_.now, slots_[slot]->end, eviction.ending == Ending::kSuspended);
      requeues_.emplace(cluster_.now + *eviction.requeue_after, job);
    }
    release(slot, eviction.ending);
  }

  void suspend(JobId job) override { preempt(job, {Ending::kSuspended}); }

  bool recall(JobId job) override {
    const auto [first, last] = requeues_.equal_range(cluster_.now);
    const auto found = std::find_if(first, last, [&](const auto& requeue) { return requeue.second == job; });
    if (found == last) return false;
    requeues_.erase(found);
    enqueue(job, cluster_.now);
    return true;
  }

  void wake_at(Time time) override {
    if (time <= cluster_.now) throw std::logic_error("the scheduler asked to be woken at a time that has passed");
    wake_times_.insert(time);
  }

  [[noreturn]] static void refuse(JobId job, std::string_view action) {
    throw std::logic_error(fmt::format("job number {}: the scheduler tried to {}", job + 1, action));
  }

  void take_nodes(const Shape& shape, Attempt& attempt) {
    std::vector<NodeId>& nodes = attempt.nodes;
    NodePool& pool = cluster_.nodes;
    if (nodes.size() > 1) std::ranges::sort(nodes);
    if ((attempt.parts.empty() && std::ssize(nodes) != shape.nodes) || std::ranges::adjacent_find(nodes) != nodes.end())
      refuse(attempt.job, "start it on the wrong number of nodes");
    attempt.boot = {};
    for (const NodeId node : nodes) {
      if (node >= pool.size() || !shape.eligible.contains(node) || !pool.admits(shape, node) ||
          !pool.free(node).covers(pool.held(attempt, shape, node)))
        refuse(attempt.job, "start it on a node that cannot hold it");
      pool.take(shape, node, pool.held(attempt, shape, node));
      if (power_saver_.is_on()) attempt.boot = std::max(attempt.boot, power_saver_.wake(node, cluster_.now));
    }
  }

  void begin(OptionId option_id, std::span<const NodeId> nodes, Time start, std::span<const Resources> parts = {}) {
    const Option& option = cluster_.requests.options[option_id];
    const Shape& shape = cluster_.requests.shapes[option.shape];
    if (free_slots_.empty()) {
      free_slots_.push_back(static_cast<uint32_t>(slots_.size()));
      slots_.push_back(std::make_unique<Slot>());
    }
    const uint32_t index = slot_of_job_[option.job] = free_slots_.back();
    free_slots_.pop_back();
    Slot& slot = *slots_[index];
    Attempt& attempt = slot.attempt;
    attempt.job = option.job;
    attempt.option = option_id;
    attempt.number = progress_.next_attempt(option.job);
    attempt.start = start;
    attempt.expected_end = start + option.estimate;
    attempt.is_followed = false;
    attempt.nodes.clear();
    for (const NodeId node : nodes) attempt.nodes.push_back(node);
    attempt.parts.assign(parts.begin(), parts.end());
    take_nodes(shape, attempt);
    slot.serial = ++starts_;
    slot.shape = &shape;
    cluster_.running.add(index, slot.serial, shape, attempt);
    set_end(index, start + attempt.boot + progress_.time_to_run(slot.attempt));
    slot.corrections = 0;
    if (cluster_.platform.scheduler.estimate == SchedulerSettings::Estimate::kLastTwo)
      estimate_ends_.push({slot.attempt.expected_end, slot.serial, index});
    observers_.on_start(slot.attempt);
    scheduler_.on_started(cluster_, slot.attempt);
    if (policies_.pacer != nullptr) move_ends(policies_.pacer->on_start(slot.attempt, slot.end));
  }

  void set_end(uint32_t slot, Time end) {
    slots_[slot]->end = std::max(end, cluster_.now);
    ends_.push({slots_[slot]->end, slots_[slot]->serial, slot});
  }

  void move_ends(const std::vector<Pacer::Move>& moves) {
    for (const auto& [job, end] : moves) {
      const uint32_t slot = slot_of_job_.at(job);
      if (slot < kWaiting && slots_[slot]->end != kNever) set_end(slot, end);
    }
  }

  void finish(uint32_t slot) {
    const Attempt& attempt = slots_[slot]->attempt;
    if (jobs_.records[attempt.option].never_starts) {
      release(slot, Ending::kFinished);
      return withdraw(attempt.job);
    }
    if (progress_.is_continued(attempt)) return end_part(slot);
    ++outcome_.finished;
    if (!idles_nodes_) return release(slot, Ending::kFinished);
    // To the scheduler, it runs until its nodes are free.
    const Duration idle = cluster_.platform.friction.idle_after(cluster_.now - attempt.start +
                                                                progress_.time_before_suspensions(attempt.job));
    delayed_releases_.push({cluster_.now + idle, slots_[slot]->serial, slot});
    observers_.on_end(attempt, cluster_.now, Ending::kFinished);
    if (policies_.pacer != nullptr) move_ends(policies_.pacer->on_end(attempt, cluster_.now));
  }

  [[gnu::noinline]] void end_part(uint32_t slot) {
    Attempt& attempt = slots_[slot]->attempt;
    attempt.is_followed = true;
    progress_.note_part(attempt);
    requeues_.emplace(cluster_.now, attempt.job);
    release(slot, Ending::kContinued);
  }

  void release(uint32_t slot, Ending ending) {
    free_nodes(slot);
    const Attempt& attempt = slots_[slot]->attempt;
    observers_.on_end(attempt, cluster_.now, ending);
    scheduler_.on_released(cluster_, attempt);
    if (policies_.pacer != nullptr) move_ends(policies_.pacer->on_end(attempt, cluster_.now));
  }

  void free_nodes(uint32_t index) {
    Slot& slot = *slots_[index];
    for (const NodeId node : slot.attempt.nodes) {
      cluster_.nodes.release(*slot.shape, node, cluster_.nodes.held(slot.attempt, *slot.shape, node));
      if (power_saver_.is_on()) power_saver_.note_release(node, cluster_.now);
    }
    last_progress_ = cluster_.now;
    cluster_.running.remove(index);
    slot.end = kNever;
    slot_of_job_[slot.attempt.job] = kAbsent;
    free_slots_.push_back(index);
  }

  const Jobs& jobs_;
  const Policies& policies_;
  Scheduler& scheduler_;
  Arrivals& arrivals_;
  Observers observers_;
  /// Null if jobs' estimates are their limits.
  std::unique_ptr<Estimates> estimates_;
  Cluster cluster_;
  PowerSaver power_saver_;
  /// When a reservation or a node's dates next open or close nodes.
  Time next_edge_ = cluster_.availability.next_edge(Time());
  Time last_progress_;
  Outcome outcome_;

  std::vector<uint32_t> slot_of_job_;
  /// The cluster points at the attempts.
  std::vector<std::unique_ptr<Slot>> slots_;
  std::vector<uint32_t> free_slots_;
  EndQueue ends_;
  /// When each estimate that could be corrected runs out.
  EndQueue estimate_ends_;
  /// Whether `ends_` may hold entries for ends that were moved or cancelled. Until then, none need be checked.
  bool has_stale_ends_ = policies_.pacer != nullptr;
  /// When the nodes of each finished job come free, where that takes time.
  EndQueue delayed_releases_;
  bool idles_nodes_ = cluster_.platform.friction.idles_nodes();
  std::optional<Holds> holds_;
  std::vector<uint32_t> due_;
  std::set<Time> wake_times_;
  std::multimap<Time, JobId> requeues_;
  Progress progress_;
  /// How many of the withdrawals are done.
  size_t withdrawn_ = 0;
  Time gate_opening_ = kNever;
  Time next_rare_event_ = kNever;
  size_t waiting_ = 0;
  uint32_t starts_ = 0;
};

}  // namespace

Outcome replay(const Platform& platform, const Jobs& jobs, const Policies& policies, Observer& observer) {
  EligibleArrivals recorded(jobs);
  return Engine(platform, jobs, policies, policies.arrivals != nullptr ? *policies.arrivals : recorded, observer).run();
}

}  // namespace tercel
