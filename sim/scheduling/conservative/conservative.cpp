#include <deque>
#include <utility>

#include "sim/scheduling/conservative/gap_lists.h"
#include "sim/scheduling/conservative/timeline.h"
#include "sim/scheduling/queue.h"
#include "sim/scheduling/regions.h"
#include "sim/scheduling/scheduler_type.h"

namespace tercel {
namespace {

/// By shape: whether every shape of its region holds whole nodes.
std::vector<bool> in_whole_regions(const std::vector<Shape>& shapes, const Regions& regions) {
  std::vector<bool> is_shared(regions.size());
  for (const Shape& shape : shapes) {
    if (!shape.whole_nodes) is_shared[regions.of(shape)] = true;
  }
  std::vector<bool> is_whole;
  is_whole.reserve(shapes.size());
  for (const Shape& shape : shapes) is_whole.push_back(!is_shared[regions.of(shape)]);
  return is_whole;
}

/// Plans the waiting jobs afresh in each pass, in order, and starts those planned for now. The plan is then forgotten,
/// so only starts matter. The target is the next job that could start as the plan stands, and the jobs ahead of it are
/// planned only for as long as one of them could take its nodes before it would end.
class Conservative final : public Scheduler {
 public:
  explicit Conservative(const SchedulerParts& parts)
      : placement_(parts.placement),
        plan_depth_(parts.platform.scheduler.plan_depth),
        reservation_depth_(parts.platform.scheduler.reservation_depth),
        // A depth counts every waiting job, and a job's options link their nodes.
        may_put_off_(plan_depth_ == SIZE_MAX &&
                     std::ranges::none_of(parts.requests.jobs,
                                          [](const Request& job) { return job.end_option - job.first_option > 1; })),
        map_(parts.requests.shapes),
        // Only the timeline knows of closed nodes.
        is_whole_(parts.platform.has_closures() ? std::vector<bool>(parts.requests.shapes.size())
                                                : in_whole_regions(parts.requests.shapes, map_)) {
    while (regions_.size() < (may_put_off_ ? map_.size() : 1)) regions_.emplace_back(parts.priority);
  }

  void on_queued(const Cluster& cluster, JobId job) override { queue_of(cluster, job).add(cluster, job); }
  void on_withdrawn(const Cluster& cluster, JobId job) override { queue_of(cluster, job).remove(cluster, job); }
  void on_started(const Cluster& cluster, const Attempt& attempt) override {
    outlook_for(cluster, cluster.requests.shape_of(attempt.option)).note_start(cluster, attempt);
  }
  void on_extended(const Cluster& cluster, const Attempt& attempt) override {
    outlook_for(cluster, cluster.requests.shape_of(attempt.option)).note_extension(cluster, attempt);
    region_of(cluster, attempt.option).stands_until = {};
  }
  void on_released(const Cluster& cluster, const Attempt& attempt) override {
    for (Region& region : regions_) region.queue.note_release(cluster, attempt);
    outlook_for(cluster, cluster.requests.shape_of(attempt.option)).note_release(attempt);
    region_of(cluster, attempt.option).stands_until = {};
  }

  void decide(const Cluster& cluster, Decisions& decisions) override {
    has_plan_ = false;
    planned_ = 0;
    for (Region& region : regions_) open(cluster, region);
    while (planned_ < plan_depth_) {
      const auto region = std::ranges::min_element(regions_, std::less(), &Region::target);
      if (region == regions_.end() || region->target == kAfterAll) break;
      if (!cluster.objection(region->target.option)) approach(cluster, decisions, *region);
      find_target(cluster, *region);
    }
    for (Region& region : regions_) {
      note_plan(cluster, region);
      region.queue.end_pass(cluster, decisions);
    }
  }

 private:
  /// Shapes whose plans may bear on each other.
  struct Region {
    explicit Region(Priority& priority) : queue(priority) {}

    Queue queue;
    /// In this pass: the kinds that may still fit, and the first option that does.
    Queue::Kinds fitting;
    QueuePosition target = kAfterAll;
    /// The options that the walk has given and that are yet to be planned, and the last that it gave.
    std::deque<Queue::Waiting> ahead;
    QueuePosition walked;
    size_t planned = 0;
    /// While its queue is of this version, no job of it ends and it is not yet that time, its plan would be the last
    /// over again, and would start nothing.
    uint64_t version = 0;
    Time stands_until;
    bool is_standing = false;
  };
  /// A shorter plan is cheaper to make again than to vouch for.
  static constexpr size_t kWorthKeeping = 4;

  Region& region_of(const Cluster& cluster, OptionId option) {
    return regions_[may_put_off_ ? map_.of(cluster.requests.shape_of(option)) : 0];
  }
  Queue& queue_of(const Cluster& cluster, JobId job) {
    return region_of(cluster, cluster.requests.jobs[job].first_option).queue;
  }
  Outlook& outlook_for(const Cluster& cluster, const Shape& shape) {
    if (!gap_lists_) gap_lists_.emplace(cluster, is_whole_);
    if (shape.whole_nodes && is_whole_[&shape - cluster.requests.shapes.data()]) return *gap_lists_;
    return timeline_;
  }

  void open(const Cluster& cluster, Region& region) {
    region.target = kAfterAll;
    region.planned = 0;
    region.is_standing = false;
    region.ahead.clear();
    region.walked = {};
    if (!region.queue.begin_pass(cluster, region.fitting)) return;
    if (cluster.now < region.stands_until && region.version == region.queue.version()) {
      region.queue.ask_gates(cluster);
      region.is_standing = region.version == region.queue.version();
    }
    if (region.is_standing) return;
    region.version = region.queue.version();
    region.stands_until = {};
    region.queue.begin_walk();
    find_target(cluster, region);
  }

  /// Each job that was left waiting is planned for a running job's end or later, so time alone changes nothing until
  /// then.
  void note_plan(const Cluster& cluster, Region& region) {
    if (!may_put_off_ || region.planned < kWorthKeeping || !cluster.availability.is_constant()) return;
    const auto first = std::find_if(cluster.running.begin(), cluster.running.end(), [&](const RunningJob& job) {
      return &region_of(cluster, job.attempt->option) == &region;
    });
    if (first != cluster.running.end()) region.stands_until = first->expected_end;
  }

  /// Leaves the nodes that it could have in `allowed_`.
  bool fits_now(const Cluster& cluster, const Shape& shape, Duration length) {
    if (!cluster.nodes.fits(shape)) return false;
    if (has_plan_) {
      outlook_for(cluster, shape).find_holders_now(shape, length, allowed_);
    } else {
      cluster.nodes.find_holders(shape, allowed_);
      cluster.availability.close(shape, cluster.now, length, allowed_);
    }
    return allowed_.count_common(allowed_, shape.nodes) >= shape.nodes;
  }

  void find_target(const Cluster& cluster, Region& region) {
    const auto found = region.queue.first(
        cluster, region.fitting, [&](const Shape& shape, Duration length) { return fits_now(cluster, shape, length); });
    region.target = found ? found->position : kAfterAll;
  }

  /// Null at the end of the queue.
  const Queue::Waiting* next_ahead(const Cluster& cluster, Region& region, size_t index = 0,
                                   const QueuePosition& cleared = {}) {
    if (index == region.ahead.size()) {
      const Queue::Waiting* next = region.queue.next(cluster, cleared);
      region.walked = next != nullptr ? region.ahead.emplace_back(*next).position : kAfterAll;
    }
    return index < region.ahead.size() ? &region.ahead[index] : nullptr;
  }

  /// Takes the jobs of the region in turn, until one starts or the target may have lost its room.
  void approach(const Cluster& cluster, Decisions& decisions, Region& region) {
    const QueuePosition target = region.target;
    QueuePosition rival;
    for (size_t retry_at = 0; planned_ < plan_depth_;) {
      if (region.planned >= reservation_depth_) {
        if (choose_nodes(cluster, target.option)) start(cluster, decisions, target);
        return;
      }
      const QueuePosition next = next_ahead(cluster, region)->position;
      // The plan may shut a rival out long before its turn, but looking costs as much as planning a few jobs.
      if (may_put_off_ && next < target && (rival < next || planned_ >= retry_at)) {
        if (!choose_nodes(cluster, target.option)) return;
        const std::optional<QueuePosition> found = find_rival(cluster, region);
        if (!found) return start(cluster, decisions, target);
        rival = *found;
        retry_at = 2 * planned_ + 8;
      }
      take_next_job(cluster, region);
      for (const QueuePosition& option : options_) {
        if (!(option < target) && choose_nodes(cluster, option.option)) return start(cluster, decisions, option);
      }
      if (options_.empty()) continue;
      ++region.planned;
      if (plan(cluster, target) || !(options_.back() < target)) return;
    }
  }

  /// Fills `options_` with the next job's, as far as they are next to each other.
  void take_next_job(const Cluster& cluster, Region& region) {
    options_.clear();
    const JobId job = cluster.requests.options[region.ahead.front().position.option].job;
    for (const Queue::Waiting* next = &region.ahead.front();
         next != nullptr && cluster.requests.options[next->position.option].job == job;
         next = may_put_off_ ? nullptr : next_ahead(cluster, region)) {
      if (region.queue.holds(next->position.option)) options_.push_back(next->position);
      region.ahead.pop_front();
    }
  }

  /// Leaves the option's nodes in `chosen_`, and all that it could have in `allowed_`. False if they are too few.
  bool choose_nodes(const Cluster& cluster, OptionId option) {
    const Shape& shape = cluster.requests.shape_of(option);
    if (!fits_now(cluster, shape, cluster.requests.options[option].estimate)) return false;
    chosen_.clear();
    placement_.pick(cluster.nodes, shape, allowed_, shape.nodes, chosen_);
    return true;
  }

  void start(const Cluster& cluster, Decisions& decisions, const QueuePosition& position) {
    const Option& option = cluster.requests.options[position.option];
    // It may close a gate, but not on the jobs ahead of it that are yet to be planned.
    const bool may_close =
        std::ranges::any_of(cluster.gates, [&](const Gate* gate) { return gate->may_close(position.option); });
    if (may_close) {
      for (Region& region : regions_) {
        while (region.target != kAfterAll && region.walked < position) next_ahead(cluster, region, region.ahead.size());
      }
    }
    const Shape& shape = cluster.requests.shapes[option.shape];
    if (has_plan_) outlook_for(cluster, shape).reserve_to_start(shape, chosen_, option.estimate);
    queue_of(cluster, option.job).remove(cluster, option.job);
    decisions.start(position.option, chosen_);
    for (Region& region : regions_) {
      if (may_close && region.is_standing && region.queue.has_newly_held(cluster)) {
        region.is_standing = false;
        region.stands_until = {};
        region.queue.begin_walk();
        while (region.walked < position) next_ahead(cluster, region, region.ahead.size(), position);
        find_target(cluster, region);
      }
      const QueuePosition last = region.ahead.empty() ? QueuePosition() : region.ahead.back().position;
      if (position < last && cluster.objection(last.option)) region.ahead.pop_back();
    }
  }

  /// An unplanned job ahead of the target that could yet be planned on any of the nodes that the target's choice
  /// depends on, before the target ends.
  std::optional<QueuePosition> find_rival(const Cluster& cluster, Region& region) {
    if (placement_.judges_nodes_alone()) {
      allowed_.clear();
      for (const NodeId node : chosen_) allowed_.set(node);
    }
    const Time end = cluster.now + cluster.requests.options[region.target.option].estimate;
    const auto is_rival = [&](const Shape& shape, Duration length) {
      if (!has_plan_ || !shape.eligible.intersects(allowed_)) return shape.eligible.intersects(allowed_);
      Outlook& outlook = outlook_for(cluster, shape);
      // For a job of one node, room on one is proof enough.
      return outlook.longest_room(shape, allowed_, cluster.now, end) >= length &&
             (shape.nodes == 1 || !shape.whole_nodes ||
              outlook.longest_room(shape, allowed_, outlook.earliest_fit(shape, length).start, end) >= length);
    };
    for (const Queue::Waiting& job : region.ahead) {
      if (!(job.position < region.target)) return std::nullopt;
      if (is_rival(job.kind->with(job.need), job.need.length) && region.queue.holds(job.position.option))
        return job.position;
    }
    rivals_ = region.queue.kinds();
    const auto found = region.queue.first(cluster, rivals_, is_rival, region.walked, region.target);
    return found ? std::optional(found->position) : std::nullopt;
  }

  /// Reserves the job's earliest option. True if that may have taken room that `target` needs.
  bool plan(const Cluster& cluster, QueuePosition target) {
    if (!std::exchange(has_plan_, true)) {
      timeline_.reset(cluster);
      if (gap_lists_) gap_lists_->reset(cluster);
    }
    ++planned_;
    const auto length_of = [&](QueuePosition position) { return cluster.requests.options[position.option].estimate; };
    const auto slot_of = [&](const QueuePosition& option) -> const Outlook::Slot& {
      const Shape& shape = cluster.requests.shape_of(option.option);
      return outlook_for(cluster, shape).earliest_fit(shape, length_of(option));
    };
    const QueuePosition& best =
        options_.size() == 1 ? options_[0] : *std::ranges::min_element(options_, {}, [&](const QueuePosition& option) {
          return slot_of(option).start;
        });
    const Outlook::Slot& slot = slot_of(best);
    if (slot.start == kNever) return false;
    const Shape& shape = cluster.requests.shape_of(best.option);
    outlook_for(cluster, shape).reserve(shape, slot.nodes, slot.start, length_of(best));
    if (slot.start >= cluster.now + length_of(target)) return false;
    const Shape& wanted = cluster.requests.shape_of(target.option);
    return std::ranges::any_of(slot.nodes, [&](NodeId node) { return cluster.nodes.can_hold(wanted, node); });
  }

  const Placement& placement_;
  size_t plan_depth_;
  size_t reservation_depth_;
  /// Whether a job may start before those ahead of it are planned. If not, all shapes count as one region.
  bool may_put_off_;
  Regions map_;
  std::deque<Region> regions_;
  /// By shape: whether `gap_lists_` serves it.
  std::vector<bool> is_whole_;
  Timeline timeline_;
  std::optional<GapLists> gap_lists_;

  /// The outlooks are reset only once a job must wait and a later one might not.
  bool has_plan_ = false;
  size_t planned_ = 0;
  std::vector<QueuePosition> options_;
  Queue::Kinds rivals_;
  NodeSet allowed_;
  std::vector<NodeId> chosen_;
};

}  // namespace

SchedulerType conservative_scheduler() {
  const auto make = [](const SchedulerParts& parts) -> std::unique_ptr<Scheduler> {
    return std::make_unique<Conservative>(parts);
  };
  return {.make = make, .heeds_plan_depth = true};
}

}  // namespace tercel
