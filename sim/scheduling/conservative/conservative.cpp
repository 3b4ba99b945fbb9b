#include <utility>

#include "sim/scheduling/conservative/gap_lists.h"
#include "sim/scheduling/conservative/hopefuls.h"
#include "sim/scheduling/conservative/standing_plan.h"
#include "sim/scheduling/conservative/timeline.h"
#include "sim/scheduling/queue.h"
#include "sim/scheduling/regions.h"
#include "sim/scheduling/scheduler_type.h"

namespace tercel {
namespace {

Place just_before(Place place) {
  return place.option > 0 ? Place{place.rank, place.option - 1} : Place{place.rank - 1, UINT32_MAX};
}

/// By shape: whether every shape of its region holds whole nodes.
std::vector<bool> in_whole_regions(const std::vector<Shape>& shapes, const Regions& regions) {
  std::vector<bool> is_shared(regions.size());
  for (ShapeId shape = 0; shape < shapes.size(); ++shape) {
    if (!shapes[shape].whole_nodes) is_shared[regions.of(shape)] = true;
  }
  std::vector<bool> is_whole(shapes.size());
  for (ShapeId shape = 0; shape < shapes.size(); ++shape) is_whole[shape] = !is_shared[regions.of(shape)];
  return is_whole;
}

/// Plans the waiting jobs afresh in each pass, in order, and starts those planned for now. The plan is then forgotten,
/// so only starts matter. The target is the next job that could start as the plan stands, and the jobs ahead of it are
/// planned only for as long as one of them could take its nodes before it would end.
class Conservative final : public Scheduler {
 public:
  Conservative(Priority& priority, const Placement& placement, size_t plan_depth)
      : priority_(priority), placement_(placement), plan_depth_(plan_depth), queue_(priority) {}

  void on_queued(const Cluster& cluster, JobId job) override {
    survey(cluster);
    queue_.add(cluster, job);
    forget_plan(cluster, cluster.requests.jobs[job].first_option);
  }
  void on_withdrawn(const Cluster& cluster, JobId job) override {
    queue_.withdraw(cluster, job);
    forget_plan(cluster, cluster.requests.jobs[job].first_option);
  }
  void on_started(const Cluster& cluster, const Attempt& attempt) override {
    survey(cluster);
    outlook_for(cluster, attempt.option).note_start(cluster, attempt);
  }
  void on_extended(const Cluster& cluster, const Attempt& attempt) override {
    outlook_for(cluster, attempt.option).note_extension(attempt);
    forget_plan(cluster, attempt.option);
  }
  void on_released(const Cluster& cluster, const Attempt& attempt) override {
    queue_.note_release(attempt);
    outlook_for(cluster, attempt.option).note_release(attempt);
    forget_plan(cluster, attempt.option);
  }

  void decide(const Cluster& cluster, Decisions& decisions) override {
    const std::vector<ShapeState*>& startable = queue_.find_startable(cluster);
    if (startable.empty()) return;
    queue_.wake_for_new_ranks(decisions);
    open_regions(cluster, startable);
    has_plan_ = false;
    planned_ = 0;
    decided_ = {};
    while (planned_ < plan_depth_) {
      const std::optional<Place> target = next_hopeful(cluster);
      if (!target) break;
      decided_ = just_before(*target);
      open_cursors(cluster, *target);
      approach(cluster, decisions, *target);
    }
    for (Region* region : open_) {
      if (may_put_off_ && region->planned >= kWorthKeeping && cluster.availability.is_constant())
        region->plan.keep(cluster, queue_, region->entered, IsIn{*this, cluster, *region});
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

  using Cursors = std::vector<Cursor>;
  /// Shapes whose plans may bear on each other.
  struct Region {
    /// In this pass: whether any of its jobs fits, and how many have been planned.
    bool is_open = false;
    size_t planned = 0;
    /// The version of the nodes in which its plan was last found to stand.
    uint64_t stood_in = 0;
    /// The buckets that the pass has come to, and a heap of their next options.
    std::vector<const Bucket*> entered;
    Cursors cursors;
    StandingPlan plan;
  };
  struct IsIn {
    Conservative& scheduler;
    const Cluster& cluster;
    const Region& region;
    bool operator()(const Shape& shape) const { return &scheduler.region_of(cluster, shape) == &region; }
  };
  /// A shorter plan is cheaper to make again than to vouch for.
  static constexpr size_t kWorthKeeping = 4;

  /// Looks the shapes over, the first time.
  void survey(const Cluster& cluster) {
    if (!outlooks_.empty()) return;
    const Requests& requests = cluster.requests;
    const Regions regions(requests.shapes);
    // Only the timeline knows of closed nodes.
    const std::vector<bool> is_whole = cluster.availability.is_constant() ? in_whole_regions(requests.shapes, regions)
                                                                          : std::vector<bool>(requests.shapes.size());
    gap_lists_.emplace(cluster, is_whole);
    // A depth counts every waiting job, and a job's options link their nodes.
    may_put_off_ = plan_depth_ == SIZE_MAX && std::ranges::none_of(requests.jobs, [](const Request& job) {
                     return job.end_option - job.first_option > 1;
                   });
    regions_.resize(may_put_off_ ? regions.size() : 1);
    for (ShapeId shape = 0; shape < requests.shapes.size(); ++shape) {
      outlooks_.push_back(is_whole[shape] ? static_cast<Outlook*>(&*gap_lists_) : &timeline_);
      homes_.push_back(&regions_[may_put_off_ ? regions.of(shape) : 0]);
    }
  }

  Outlook& outlook_for(const Cluster& cluster, OptionId option) {
    return *outlooks_[cluster.requests.options[option].shape];
  }
  Outlook& outlook_for(const Cluster& cluster, const Shape& shape) {
    return *outlooks_[&shape - cluster.requests.shapes.data()];
  }
  Region& region_of(const Cluster& cluster, const Shape& shape) {
    return *homes_[&shape - cluster.requests.shapes.data()];
  }

  void forget_plan(const Cluster& cluster, OptionId option) {
    homes_[cluster.requests.options[option].shape]->plan.forget();
  }

  /// Leaves out the regions in which nothing fits: their plans cannot matter.
  void open_regions(const Cluster& cluster, const std::vector<ShapeState*>& startable) {
    const Time ranks_hold_until = priority_.settle(cluster.now);
    if (std::exchange(ranks_hold_until_, ranks_hold_until) != ranks_hold_until || priority_.drifts()) {
      for (Region& region : regions_) region.plan.forget();
    }
    for (Region* region : open_) {
      region->is_open = false;
      region->stood_in = 0;
      region->planned = 0;
      region->entered.clear();
      region->cursors.clear();
    }
    open_.clear();
    hopefuls_.assign(cluster, startable, !may_put_off_);
    for (const ShapeState* state : startable) {
      if (!std::exchange(homes_[state->id]->is_open, true)) open_.push_back(homes_[state->id]);
    }
    unentered_.clear();
    for (const ShapeState* state : queue_.waiting_shapes()) {
      if (homes_[state->id]->is_open) unentered_.insert(unentered_.end(), state->buckets.begin(), state->buckets.end());
    }
  }

  /// Enters the buckets that begin by the target. Most passes end long before the last.
  void open_cursors(const Cluster& cluster, Place target) {
    const auto is_behind = [&](const Bucket* bucket) { return target < bucket->first; };
    const auto first =
        may_put_off_ ? std::partition(unentered_.begin(), unentered_.end(), is_behind) : unentered_.begin();
    for (Bucket* bucket : std::span(first, unentered_.end())) {
      Region& region = region_of(cluster, *bucket->shape);
      if (may_put_off_ && cluster.objection(bucket->first.option)) continue;
      region.entered.push_back(bucket);
      region.cursors.push_back({bucket->first, bucket});
      std::push_heap(region.cursors.begin(), region.cursors.end());
    }
    unentered_.erase(first, unentered_.end());
  }

  bool does_plan_stand(const Cluster& cluster, Region& region) {
    if (region.stood_in != cluster.nodes.version() && region.plan.stands(cluster, queue_, IsIn{*this, cluster, region}))
      region.stood_in = cluster.nodes.version();
    return region.stood_in == cluster.nodes.version();
  }

  /// The first undecided option that could start as the plan stands.
  std::optional<Place> next_hopeful(const Cluster& cluster) {
    // Among a job's options, one start may close a gate and the next open it again.
    return hopefuls_.first(cluster, decided_, !may_put_off_, [&](const Shape& shape) -> std::optional<Duration> {
      if (does_plan_stand(cluster, region_of(cluster, shape))) return std::nullopt;
      return has_plan_ ? outlook_for(cluster, shape).longest_fit_now(shape) : kForever;
    });
  }

  /// Takes the jobs of the target's region in turn, until one starts or the target may have lost its room.
  void approach(const Cluster& cluster, Decisions& decisions, Place target) {
    Region& region = region_of(cluster, cluster.requests.shape_of(target.option));
    Cursors& cursors = region.cursors;
    Place rival;
    for (size_t retry_at = 0; decided_ < target && planned_ < plan_depth_;) {
      const Place next = cursors.front().place;
      // The plan may shut a rival out long before its turn, but looking costs as much as planning a few jobs.
      if (may_put_off_ && next < target && (rival < next || planned_ >= retry_at)) {
        const std::optional<Place> found = find_rival(cluster, cursors, target);
        if (!found) return start(cluster, decisions, target);
        rival = *found;
        retry_at = 2 * planned_ + 8;
      }
      take_next_job(cluster, cursors);
      if (options_.empty()) continue;
      if (try_start(cluster, decisions)) return;
      ++region.planned;
      if (plan(cluster, target)) return;
    }
  }

  /// Fills `options_` with those of the next job that no gate holds.
  void take_next_job(const Cluster& cluster, Cursors& cursors) {
    options_.clear();
    const JobId job = cluster.requests.options[cursors.front().place.option].job;
    while (!cursors.empty() && cluster.requests.options[cursors.front().place.option].job == job) {
      std::pop_heap(cursors.begin(), cursors.end());
      Cursor& cursor = cursors.back();
      decided_ = std::max(decided_, cursor.place);
      const bool is_held = cursor.is_held(cluster);
      if (!is_held && queue_.holds(cursor.place.option)) options_.push_back(cursor);
      const auto next = is_held ? std::nullopt : cursor.bucket->places.next(cursor.place);
      if (next) {
        cursor.place = *next;
        std::push_heap(cursors.begin(), cursors.end());
      } else {
        cursors.pop_back();
      }
    }
  }

  /// Leaves the option's nodes in `chosen_`, and all that it could have in `allowed_`. False if they are too few.
  bool choose_nodes(const Cluster& cluster, OptionId option) {
    const Shape& shape = cluster.requests.shape_of(option);
    if (has_plan_) {
      outlook_for(cluster, shape).find_holders_now(shape, cluster.requests.options[option].estimate, allowed_);
    } else {
      cluster.find_holders(option, allowed_);
    }
    chosen_.clear();
    placement_.pick(cluster.nodes, shape, allowed_, shape.nodes, chosen_);
    return std::ssize(chosen_) == shape.nodes;
  }

  void start(const Cluster& cluster, Decisions& decisions, Place place) {
    // This may close a gate, but not on the jobs ahead that are yet to be planned.
    for (Region* region : open_) {
      for (Cursor& cursor : region->cursors) {
        if (cursor.place < place && !cluster.objection(cursor.place.option)) cursor.cleared_until = place;
      }
    }
    const Option& option = cluster.requests.options[place.option];
    if (has_plan_)
      outlooks_[option.shape]->reserve_to_start(cluster.requests.shapes[option.shape], chosen_, option.estimate);
    queue_.remove(cluster, option.job);
    decisions.start(place.option, chosen_);
  }

  bool try_start(const Cluster& cluster, Decisions& decisions) {
    const auto can_start = [&](const Cursor& option) {
      return Queue::can_start(cluster, *option.bucket) && choose_nodes(cluster, option.place.option);
    };
    const auto found = std::ranges::find_if(options_, can_start);
    if (found != options_.end()) start(cluster, decisions, found->place);
    return found != options_.end();
  }

  /// An unplanned job ahead of the target that could change its nodes, which are left in `chosen_`.
  std::optional<Place> find_rival(const Cluster& cluster, const Cursors& cursors, Place target) {
    if (!choose_nodes(cluster, target.option)) return target;
    if (placement_.judges_nodes_alone()) {
      allowed_.clear();
      for (const NodeId node : chosen_) allowed_.set(node);
    }
    rooms_.clear();
    for (const Cursor& cursor : cursors) {
      if (!(cursor.place < target) || !cursor.bucket->shape->eligible.intersects(allowed_) || cursor.is_held(cluster))
        continue;
      if (const auto rival = has_plan_ ? first_rival(cluster, cursor, target) : cursor.place) return rival;
    }
    return std::nullopt;
  }

  /// The cursor's first job ahead of the target that could yet be planned on any of `allowed_` before the target ends.
  std::optional<Place> first_rival(const Cluster& cluster, const Cursor& cursor, Place target) {
    const Shape& shape = *cursor.bucket->shape;
    Outlook& outlook = outlook_for(cluster, shape);
    const Time end = cluster.now + cluster.requests.options[target.option].estimate;
    auto room = std::ranges::find(rooms_, &shape, &Room::first);
    if (room == rooms_.end())
      room = rooms_.emplace(room, &shape, outlook.longest_room(shape, allowed_, cluster.now, end));
    for (Duration& longest = room->second;;) {
      const std::optional<Place> place = cursor.bucket->places.next(just_before(cursor.place), longest);
      if (!place || !(*place < target)) return std::nullopt;
      // For a job of one node, room on one is proof enough.
      if (shape.nodes == 1) return place;
      // Planning others can only put it off, and any longer job too.
      const Duration length = cluster.requests.options[place->option].estimate;
      if (outlook.longest_room(shape, allowed_, outlook.earliest_fit(shape, length).start, end) >= length) return place;
      longest = length - Duration(1);
    }
  }

  /// Reserves the job's earliest option. True if that may have taken room that `target` needs.
  bool plan(const Cluster& cluster, Place target) {
    if (!std::exchange(has_plan_, true)) {
      timeline_.reset(cluster);
      gap_lists_->reset(cluster);
    }
    ++planned_;
    const auto length_of = [&](Place place) { return cluster.requests.options[place.option].estimate; };
    const auto slot_of = [&](const Cursor& option) -> const Outlook::Slot& {
      return outlook_for(cluster, *option.bucket->shape).earliest_fit(*option.bucket->shape, length_of(option.place));
    };
    const Cursor& best =
        *std::ranges::min_element(options_, {}, [&](const Cursor& option) { return slot_of(option).start; });
    const Outlook::Slot& slot = slot_of(best);
    if (slot.start == kNever) return false;
    outlook_for(cluster, *best.bucket->shape)
        .reserve(*best.bucket->shape, slot.nodes, slot.start, length_of(best.place));
    if (slot.start >= cluster.now + length_of(target)) return false;
    const Shape& wanted = cluster.requests.shape_of(target.option);
    return std::ranges::any_of(slot.nodes, [&](NodeId node) { return cluster.nodes.can_hold(wanted, node); });
  }

  Priority& priority_;
  const Placement& placement_;
  size_t plan_depth_;
  Queue queue_;
  Time ranks_hold_until_;
  /// Whether a job may start before those ahead of it are planned. If not, all shapes count as one region.
  bool may_put_off_ = false;
  std::vector<Region> regions_;
  Timeline timeline_;
  std::optional<GapLists> gap_lists_;
  /// By shape.
  std::vector<Outlook*> outlooks_;
  std::vector<Region*> homes_;

  /// The outlooks are reset only once a job must wait and a later one might not.
  bool has_plan_ = false;
  size_t planned_ = 0;
  /// No more options up to here can start in this pass.
  Place decided_;
  Hopefuls hopefuls_;
  std::vector<Region*> open_;
  std::vector<Bucket*> unentered_;
  std::vector<Cursor> options_;
  /// For the shapes that a search for a rival has met: no longer job of the shape can be one.
  using Room = std::pair<const Shape*, Duration>;
  std::vector<Room> rooms_;
  NodeSet allowed_;
  std::vector<NodeId> chosen_;
};

}  // namespace

SchedulerType conservative_scheduler() {
  const auto make = [](const SchedulerParts& parts) -> std::unique_ptr<Scheduler> {
    return std::make_unique<Conservative>(parts.priority, parts.placement, parts.platform.scheduler.plan_depth);
  };
  return {.make = make, .heeds_plan_depth = true};
}

}  // namespace tercel
