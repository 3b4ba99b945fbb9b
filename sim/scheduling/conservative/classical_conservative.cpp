#include <utility>

#include "sim/scheduling/conservative/timeline.h"
#include "sim/scheduling/scheduler_type.h"

namespace tercel {
namespace {

/// Promises each job, as it arrives, the earliest start that delays no other. When a job ends, each promise in turn
/// moves as early as the others allow. With n waiting jobs and m nodes, an end costs O(n m).
class ClassicalConservative final : public Scheduler {
 public:
  void on_queued(const Cluster& /*cluster*/, JobId job) override { promises_.push_back({job}); }
  void on_withdrawn(const Cluster& /*cluster*/, JobId job) override {
    std::erase_if(promises_, [&](const Promise& promise) { return promise.job == job; });
    has_gained_room_ = true;
  }
  void on_started(const Cluster& cluster, const Attempt& attempt) override { timeline_.note_start(cluster, attempt); }
  void on_extended(const Cluster& cluster, const Attempt& attempt) override {
    timeline_.note_extension(cluster, attempt);
  }
  void on_released(const Cluster& /*cluster*/, const Attempt& attempt) override {
    timeline_.note_release(attempt);
    has_gained_room_ = true;
  }

  void decide(const Cluster& cluster, Decisions& decisions) override {
    if (std::exchange(gate_openings_, cluster.gate_openings) != cluster.gate_openings) has_gained_room_ = true;
    if (promises_.empty()) return;
    do {
      if (!lay_out(cluster)) make_again_in_order(cluster);
      const bool compresses = std::exchange(has_gained_room_, false);
      for (Promise& promise : promises_) {
        if (promise.start == kNever || compresses) make(cluster, promise);
      }
      start_due(cluster, decisions);
    } while (has_gained_room_);
    // What waits only for a job that has overrun is tried when that ends.
    const bool has_overrun = !cluster.running.empty() && cluster.running.begin()->expected_end <= cluster.now;
    Time next = kNever;
    for (const Promise& promise : promises_) {
      if (promise.start > cluster.now + Duration(has_overrun ? 1 : 0)) next = std::min(next, promise.start);
    }
    if (next != kNever) decisions.wake_at(next);
  }

 private:
  struct Promise {
    JobId job = 0;
    OptionId option = 0;
    /// kNever if it has none yet, or a gate holds the job.
    Time start = kNever;
    std::vector<NodeId> nodes;
  };

  static Duration length_of(const Cluster& cluster, OptionId option) {
    return cluster.requests.options[option].estimate;
  }

  /// False if a job that has overrun breaks a promise.
  bool lay_out(const Cluster& cluster) {
    timeline_.reset(cluster);
    return std::ranges::all_of(promises_, [&](const Promise& promise) {
      if (promise.start == kNever) return true;
      const Shape& shape = cluster.requests.shape_of(promise.option);
      const bool holds = timeline_.has_room(shape, promise.nodes, promise.start, length_of(cluster, promise.option));
      if (holds) timeline_.reserve(shape, promise.nodes, promise.start, length_of(cluster, promise.option));
      return holds;
    });
  }

  /// In the order of their starts, so that an overrun delays them all and sends none to the back.
  void make_again_in_order(const Cluster& cluster) {
    std::vector<Promise*> made;
    for (Promise& promise : promises_) {
      if (promise.start != kNever) made.push_back(&promise);
    }
    std::ranges::stable_sort(made, {}, &Promise::start);
    timeline_.reset(cluster);
    for (Promise* promise : made) {
      promise->start = kNever;
      make(cluster, *promise);
    }
  }

  void make(const Cluster& cluster, Promise& promise) {
    const Requests& requests = cluster.requests;
    if (promise.start != kNever)
      timeline_.release(requests.shape_of(promise.option), promise.nodes, promise.start,
                        length_of(cluster, promise.option));
    promise.start = kNever;
    for (OptionId option = requests.jobs[promise.job].first_option; option < requests.jobs[promise.job].end_option;
         ++option) {
      if (cluster.objection(option)) continue;
      const Timeline::Slot& slot = timeline_.earliest_fit(requests.shape_of(option), length_of(cluster, option));
      if (slot.start < promise.start) promise = {promise.job, option, slot.start, slot.nodes};
    }
    if (promise.start != kNever)
      timeline_.reserve(requests.shape_of(promise.option), promise.nodes, promise.start,
                        length_of(cluster, promise.option));
  }

  void start_due(const Cluster& cluster, Decisions& decisions) {
    std::erase_if(promises_, [&](Promise& promise) {
      if (promise.start != cluster.now) return false;
      const auto admits_it = [&](NodeId node) {
        return cluster.nodes.admits(cluster.requests.shape_of(promise.option), node);
      };
      if (cluster.objection(promise.option) || !std::ranges::all_of(promise.nodes, admits_it)) {
        promise.start = kNever;
        has_gained_room_ = true;
        return false;
      }
      decisions.start(promise.option, promise.nodes);
      return true;
    });
  }

  /// In order of arrival.
  std::vector<Promise> promises_;
  Timeline timeline_;
  bool has_gained_room_ = false;
  uint64_t gate_openings_ = 0;
};

}  // namespace

SchedulerType classical_conservative_scheduler() {
  const auto make = [](const SchedulerParts& /*parts*/) -> std::unique_ptr<Scheduler> {
    return std::make_unique<ClassicalConservative>();
  };
  return {.make = make, .heeds_priority = false, .heeds_scored_orders = false, .heeds_placement = false};
}

}  // namespace tercel
