#include <utility>

#include "sim/scheduling/queue.h"
#include "sim/scheduling/schedulers.h"
#include "sim/scheduling/timeline.h"

namespace tercel {
namespace {

/// Plans the waiting jobs afresh in each pass, in order, and starts those planned for now. The plan
/// is then forgotten, so planning stops after the last job that could still start, and is put off for as long as no
/// unplanned job could want the nodes of the next that can.
class Conservative final : public Scheduler {
 public:
  Conservative(Priority& priority, const Placement& placement, size_t plan_depth)
      : placement_(placement), plan_depth_(plan_depth), queue_(priority) {}

  void on_queued(const Cluster& cluster, JobId job) override { queue_.add(cluster, job); }
  void on_withdrawn(const Cluster& cluster, JobId job) override { queue_.withdraw(cluster, job); }
  void on_started(const Cluster& cluster, const Attempt& attempt) override { timeline_.note_start(cluster, attempt); }
  void on_released(const Cluster& /*cluster*/, const Attempt& attempt) override {
    queue_.note_release(attempt);
    timeline_.note_release(attempt);
  }

  void decide(const Cluster& cluster, Decisions& decisions) override {
    hopeful_ = queue_.find_startable(cluster);
    if (hopeful_.empty()) return;
    queue_.wake_for_new_ranks(decisions);
    open_cursors(cluster);
    has_timeline_ = false;
    const bool may_put_off = plan_depth_ == SIZE_MAX && !has_alternatives(cluster);
    std::optional<Place> target;
    for (size_t planned = 0; !cursors_.empty() && planned < plan_depth_;) {
      const Place place = cursors_.front().place;
      const bool is_new = !target || *target < place;
      if (is_new) target = next_hopeful(cluster, place);
      if (!target) return;
      if (may_put_off && place < *target && (is_new || std::exchange(has_fewer_ahead_, false)) &&
          start_ahead_of_plan(cluster, decisions, *target)) {
        target.reset();
        continue;
      }
      take_next_job(cluster, *target);
      if (options_.empty()) continue;
      if (try_start(cluster, decisions)) {
        target.reset();
        continue;
      }
      if (!has_timeline_) {
        timeline_.reset(cluster);
        has_timeline_ = true;
      }
      ++planned;
      if (plan(cluster, target)) target.reset();
    }
  }

 private:
  struct Cursor {
    Place place;
    Bucket* bucket;
    /// No gate held its jobs before this place when their turn would have come.
    Place cleared_until;
    [[nodiscard]] bool is_held(const Cluster& cluster) const {
      return !(place < cleared_until) && cluster.objection(place.option);
    }
    bool operator<(const Cursor& other) const { return other.place < place; }
  };

  /// Leaves out jobs that no chain of common nodes links to one that might start: their plans cannot matter.
  void open_cursors(const Cluster& cluster) {
    unlinked_ = queue_.occupied();
    linked_nodes_ = hopeful_[0]->shape->eligible;
    for (const Bucket* bucket : hopeful_) linked_nodes_ |= bucket->shape->eligible;
    // A depth counts every waiting job, and a job's options link their nodes.
    if (plan_depth_ != SIZE_MAX || has_alternatives(cluster)) linked_nodes_ = cluster.platform.all_nodes();
    cursors_.clear();
    const auto link = [&](Bucket* bucket) {
      if (!bucket->shape->eligible.intersects(linked_nodes_)) return false;
      linked_nodes_ |= bucket->shape->eligible;
      cursors_.push_back({bucket->first, bucket});
      return true;
    };
    while (std::erase_if(unlinked_, link) > 0) {
    }
    std::make_heap(cursors_.begin(), cursors_.end());
  }

  bool has_alternatives(const Cluster& cluster) {
    if (!has_alternatives_) {
      has_alternatives_ = std::ranges::any_of(cluster.requests.jobs,
                                              [](const Request& job) { return job.end_option - job.first_option > 1; });
    }
    return *has_alternatives_;
  }

  /// The first option, from `from` on, that could start as the plan stands.
  std::optional<Place> next_hopeful(const Cluster& cluster, Place from) {
    const Place before = from.option > 0 ? Place{from.rank, from.option - 1} : Place{from.rank - 1, UINT32_MAX};
    std::optional<Place> first;
    // Under limits a shape has a bucket for each user, and they come together.
    std::pair<const Shape*, Duration> last;
    const auto longest_fit_now = [&](const Shape& shape) {
      if (last.first != &shape) last = {&shape, timeline_.longest_fit_now(shape)};
      return last.second;
    };
    std::erase_if(hopeful_, [&](Bucket* bucket) {
      if (!Queue::can_start(cluster, *bucket)) return true;
      const auto place = bucket->places.next(before, has_timeline_ ? longest_fit_now(*bucket->shape) : kForever);
      if (place && (!first || *place < *first)) first = place;
      return !place;
    });
    return first;
  }

  /// Fills `options_` with those of the next job that no gate holds.
  void take_next_job(const Cluster& cluster, Place target) {
    options_.clear();
    const JobId job = cluster.requests.options[cursors_.front().place.option].job;
    while (!cursors_.empty() && cluster.requests.options[cursors_.front().place.option].job == job) {
      std::pop_heap(cursors_.begin(), cursors_.end());
      Cursor& cursor = cursors_.back();
      const bool is_held = cursor.is_held(cluster);
      if (!is_held && queue_.holds(cursor.place.option)) options_.push_back(cursor);
      const auto next = is_held ? std::nullopt : cursor.bucket->places.next(cursor.place);
      has_fewer_ahead_ = has_fewer_ahead_ || !next || !(*next < target);
      if (next) {
        cursor.place = *next;
        std::push_heap(cursors_.begin(), cursors_.end());
      } else {
        cursors_.pop_back();
      }
    }
  }

  /// Leaves the option's nodes in `chosen_`, and all that it could have in `allowed_`. False if they are too few.
  bool choose_nodes(const Cluster& cluster, OptionId option) {
    const Shape& shape = cluster.requests.shape_of(option);
    if (has_timeline_) {
      timeline_.find_holders_now(shape, cluster.requests.options[option].estimate, allowed_);
    } else {
      cluster.nodes.find_holders(shape, allowed_);
    }
    chosen_.clear();
    placement_.pick(cluster.nodes, shape, allowed_, shape.nodes, chosen_);
    return std::ssize(chosen_) == shape.nodes;
  }

  void start(const Cluster& cluster, Decisions& decisions, OptionId id) {
    const Option& option = cluster.requests.options[id];
    if (has_timeline_) timeline_.reserve(cluster.requests.shapes[option.shape], chosen_, cluster.now, option.estimate);
    queue_.remove(cluster, option.job);
    decisions.start(id, chosen_);
  }

  bool try_start(const Cluster& cluster, Decisions& decisions) {
    const auto can_start = [&](const Cursor& option) {
      return Queue::can_start(cluster, *option.bucket) && choose_nodes(cluster, option.place.option);
    };
    const auto found = std::ranges::find_if(options_, can_start);
    if (found != options_.end()) start(cluster, decisions, found->place.option);
    return found != options_.end();
  }

  /// Starts the target if no job ahead of it could be planned on its nodes.
  bool start_ahead_of_plan(const Cluster& cluster, Decisions& decisions, Place target) {
    if (!choose_nodes(cluster, target.option)) return false;
    if (placement_.judges_nodes_alone()) {
      allowed_.clear();
      for (const NodeId node : chosen_) allowed_.set(node);
    }
    const auto is_rival = [&](const Cursor& cursor) {
      return cursor.place < target && cursor.bucket->shape->eligible.intersects(allowed_) && !cursor.is_held(cluster);
    };
    if (std::ranges::any_of(cursors_, is_rival)) return false;
    for (Cursor& cursor : cursors_) {
      if (cursor.place < target && !cluster.objection(cursor.place.option)) cursor.cleared_until = target;
    }
    start(cluster, decisions, target.option);
    return true;
  }

  /// Reserves the job's earliest option. True if that may have taken room that `target` needs.
  bool plan(const Cluster& cluster, const std::optional<Place>& target) {
    const auto slot_of = [&](const Cursor& option) -> const Timeline::Slot& {
      return timeline_.earliest_fit(*option.bucket->shape, cluster.requests.options[option.place.option].estimate);
    };
    const Cursor& best =
        *std::ranges::min_element(options_, {}, [&](const Cursor& option) { return slot_of(option).start; });
    const Timeline::Slot& slot = slot_of(best);
    timeline_.reserve(*best.bucket->shape, slot.nodes, slot.start,
                      cluster.requests.options[best.place.option].estimate);
    if (!target || slot.start >= cluster.now + cluster.requests.options[target->option].estimate) return false;
    const Shape& wanted = cluster.requests.shape_of(target->option);
    return std::ranges::any_of(slot.nodes, [&](NodeId node) { return cluster.nodes.can_hold(wanted, node); });
  }

  const Placement& placement_;
  size_t plan_depth_;
  Queue queue_;
  std::optional<bool> has_alternatives_;

  /// Built only once a job must wait and a later one might not.
  Timeline timeline_;
  bool has_timeline_ = false;
  /// A bucket has no more jobs ahead of the target.
  bool has_fewer_ahead_ = false;
  /// Buckets that may still hold a job that can start in this pass.
  std::vector<Bucket*> hopeful_;
  /// A heap: each bucket's next option.
  std::vector<Cursor> cursors_;
  std::vector<Cursor> options_;
  std::vector<Bucket*> unlinked_;
  NodeSet linked_nodes_;
  NodeSet allowed_;
  std::vector<NodeId> chosen_;
};

}  // namespace

std::unique_ptr<Scheduler> make_conservative(Priority& priority, const Placement& placement, size_t plan_depth) {
  return std::make_unique<Conservative>(priority, placement, plan_depth);
}

}  // namespace tercel
