#include <utility>

#include "sim/scheduling/easy/easy.h"
#include "sim/scheduling/easy/open_queue.h"
#include "sim/scheduling/reservation.h"

namespace tercel {
namespace {

/// Starts jobs in order until one does not fit. That job is a head, and holds back every job that
/// could use one of its nodes. The rest go on, so separate hardware has a head of its own.
class Fcfs : public Scheduler {
 public:
  Fcfs(Priority& priority, const Placement& placement) : placement_(placement), queue_(priority) {}

  void on_queued(const Cluster& cluster, JobId job) override { queue_.add(cluster, job); }

  void on_withdrawn(const Cluster& cluster, JobId job) override { queue_.withdraw(cluster, job); }
  void on_released(const Cluster& cluster, const Attempt& attempt) override { queue_.note_release(cluster, attempt); }

  void on_extended(const Cluster& /*cluster*/, const Attempt& /*attempt*/) override { queue_.forget_refusals(); }

  void decide(const Cluster& cluster, Decisions& decisions) override {
    do {
      must_repeat_ = false;
      const std::vector<ShapeState*>& startable = queue_.find_startable(cluster, decisions, refusals_stand(cluster));
      if (startable.empty()) return;
      start_in_order(cluster, decisions);
      if (!must_repeat_ && !heads_.empty()) backfill(cluster, decisions, startable);
    } while (must_repeat_);
  }

 protected:
  virtual void backfill(const Cluster& /*cluster*/, Decisions& /*decisions*/,
                        const std::vector<ShapeState*>& /*fitting*/) {}
  /// Whether the passing of time alone can have let in no job that the last pass refused.
  virtual bool refusals_stand(const Cluster& cluster) { return cluster.availability.is_constant(); }
  virtual void on_start_in_order(const Shape& /*shape*/) {}

  void start(const Cluster& cluster, Decisions& decisions, OptionId option) {
    const Request& request = cluster.requests.request_of(option);
    // Another option of this job may be a head, or be next in line for backfilling.
    must_repeat_ = request.end_option - request.first_option > 1 && !heads_.empty();
    queue_.remove(cluster, cluster.requests.options[option].job);
    decisions.start(option, chosen_);
  }

  const Placement& placement_;
  OpenQueue queue_;
  std::vector<OptionId> heads_;
  bool must_repeat_ = false;
  NodeSet allowed_;
  std::vector<NodeId> chosen_;

 private:
  /// Leaves them in `allowed_`.
  bool has_open_nodes(const Cluster& cluster, OptionId option) {
    cluster.find_holders(option, allowed_);
    return cluster.availability.is_constant() || allowed_.count() >= cluster.requests.shape_of(option).nodes;
  }

  void start_in_order(const Cluster& cluster, Decisions& decisions) {
    heads_.clear();
    open_.clear();
    for (ShapeState* state : queue_.waiting_shapes()) {
      if (const auto& bound = queue_.bound_of(*state)) open_.push_back({*bound, state});
    }
    while (!must_repeat_ && !open_.empty() && cluster.nodes.has_free_cores()) {
      Open& next = *std::ranges::min_element(open_, std::less(), &Open::bound);
      const Shape& shape = *next.state->shape;
      const std::optional<Place> first = queue_.first_of(cluster, *next.state);
      if (!first) {
        next = open_.back();
        open_.pop_back();
      } else if (*first != next.bound) {
        next.bound = *first;
      } else if (next.state->fits(cluster.nodes) && has_open_nodes(cluster, first->option)) {
        chosen_.clear();
        placement_.pick(cluster.nodes, shape, allowed_, shape.nodes, chosen_);
        start(cluster, decisions, first->option);
        on_start_in_order(shape);
      } else {
        heads_.push_back(first->option);
        std::erase_if(open_,
                      [&](const Open& other) { return other.state->shape->eligible.intersects(shape.eligible); });
      }
    }
  }

  /// A shape that no head holds back, and a place before which it has no option that may start.
  struct Open {
    Place bound;
    ShapeState* state;
  };
  std::vector<Open> open_;
};

/// As Fcfs, but a later job may start if it delays no head.
class Easy final : public Fcfs {
 public:
  Easy(Priority& priority, const Placement& placement, bool is_shortest_first)
      : Fcfs(priority, placement), is_shortest_first_(is_shortest_first) {}

  void on_extended(const Cluster& cluster, const Attempt& attempt) override {
    Fcfs::on_extended(cluster, attempt);
    reserved_ = 0;
  }

  void on_released(const Cluster& cluster, const Attempt& attempt) override {
    Fcfs::on_released(cluster, attempt);
    for (Reservation& reservation : reservations()) reservation.note_release(cluster, attempt);
  }

 private:
  struct Candidate {
    Place place;
    ShapeState* state;
    /// Longer jobs of this shape are known to delay a head.
    Duration longest = kForever;
  };

  std::span<Reservation> reservations() { return {reservations_.data(), reserved_}; }

  bool refusals_stand(const Cluster& cluster) override {
    return Fcfs::refusals_stand(cluster) &&
           std::ranges::all_of(reservations(), [&](const Reservation& kept) { return kept.shadow() >= cluster.now; });
  }

  void on_start_in_order(const Shape& shape) override {
    const auto is_outdated = [&](const Reservation& kept) { return kept.head().eligible.intersects(shape.eligible); };
    reserved_ = std::ranges::find_if(reservations(), is_outdated) - reservations().begin();
  }

  /// Keeps the reservations of the last pass as far as they still hold.
  void reserve(const Cluster& cluster) {
    if (reservations_.size() < heads_.size()) reservations_.resize(heads_.size());
    for (size_t i = 0; i < heads_.size(); ++i) {
      Reservation& reservation = reservations_[i];
      const Shape& head = cluster.requests.shape_of(heads_[i]);
      const bool holds = i < reserved_ && &reservation.head() == &head && reservation.shadow() >= cluster.now &&
                         cluster.availability.is_constant();
      holds ? reservation.bring_forward(cluster)
            : reservation.make(cluster, head, cluster.requests.options[heads_[i]].estimate);
    }
    reserved_ = heads_.size();
  }

  void backfill(const Cluster& cluster, Decisions& decisions, const std::vector<ShapeState*>& fitting) override {
    candidates_.clear();
    least_refused_.reset();
    bool is_reserved = false;
    for (ShapeState* state : fitting) {
      Candidate candidate{.state = state};
      if (!state->fits(cluster.nodes) || !advance(cluster, candidate)) continue;
      if (!std::exchange(is_reserved, true)) reserve(cluster);
      // Most shapes have nothing to offer, and are spared the heap.
      const bool is_refused = is_known_refused(cluster, candidate) || !has_room(cluster, candidate);
      if (is_refused && (!least_refused_ || asks_no_less(*least_refused_->state->shape, *state->shape)))
        least_refused_ = candidate;
      if (!is_refused || advance(cluster, candidate)) candidates_.push_back(candidate);
    }
    const auto is_later = [&](const Candidate& a, const Candidate& b) {
      const auto length = [&](const Candidate& its) { return cluster.requests.options[its.place.option].estimate; };
      return is_shortest_first_ && length(a) != length(b) ? length(b) < length(a) : b.place < a.place;
    };
    std::ranges::make_heap(candidates_, is_later);
    while (!must_repeat_ && !candidates_.empty()) {
      std::ranges::pop_heap(candidates_, is_later);
      if (try_and_advance(cluster, decisions, candidates_.back())) {
        std::ranges::push_heap(candidates_, is_later);
      } else {
        candidates_.pop_back();
      }
    }
  }

  static bool asks_no_less(const Shape& larger, const Shape& smaller) {
    return larger.nodes >= smaller.nodes && larger.whole_nodes == smaller.whole_nodes &&
           larger.per_node.covers(smaller.per_node) && larger.eligible == smaller.eligible &&
           larger.reservation == smaller.reservation && smaller.user == kNoName;
  }

  /// A job that asks for no less than a refused one, and also outlasts the one head's shadow time, is refused too.
  bool is_known_refused(const Cluster& cluster, Candidate& candidate) const {
    if (reserved_ != 1 || !least_refused_ || !asks_no_less(*candidate.state->shape, *least_refused_->state->shape))
      return false;
    if (cluster.requests.options[candidate.place.option].estimate <= least_refused_->longest) return false;
    candidate.longest = least_refused_->longest;
    return true;
  }

  /// False when the shape has no more to offer.
  bool try_and_advance(const Cluster& cluster, Decisions& decisions, Candidate& candidate) {
    if (!candidate.state->fits(cluster.nodes)) return false;
    if (!cluster.objection(candidate.place.option) && !is_known_refused(cluster, candidate) &&
        has_room(cluster, candidate)) {
      const Time end = cluster.now + cluster.requests.options[candidate.place.option].estimate;
      choose_nodes(cluster.nodes, *candidate.state->shape, end);
      for (Reservation& reservation : reservations())
        reservation.admit(cluster.nodes, *candidate.state->shape, chosen_, end);
      start(cluster, decisions, candidate.place.option);
    }
    return advance(cluster, candidate);
  }

  bool advance(const Cluster& cluster, Candidate& candidate) {
    const auto next = is_shortest_first_ ? queue_.shortest_of(cluster, *candidate.state, candidate.longest)
                                         : queue_.first_of(cluster, *candidate.state, candidate.longest);
    if (next) candidate.place = *next;
    return next.has_value();
  }

  /// Sorts its nodes into those that cost no head anything and those that each head would lose. If it can have too few,
  /// it lowers `longest`: free resources only shrink in a pass, so a refusal stands.
  bool has_room(const Cluster& cluster, Candidate& candidate) {
    const NodePool& pool = cluster.nodes;
    const Shape& shape = *candidate.state->shape;
    const Duration length = cluster.requests.options[candidate.place.option].estimate;
    Duration next_longest =
        cluster.availability.is_constant() ? Duration() : cluster.availability.shorter_than(length, cluster.now);
    cluster.find_holders(candidate.place.option, allowed_);
    if (spoilt_.size() < reserved_) spoilt_.resize(reserved_, NodeSet(pool.size()));
    int missing = shape.nodes;
    for (size_t i = 0; i < reserved_; ++i) {
      const Reservation& reservation = reservations_[i];
      if (cluster.now + length <= reservation.shadow()) continue;
      reservation.move_spoilt(pool, shape, allowed_, spoilt_[i]);
      if (spoilt_[i].empty()) continue;
      next_longest = std::max(next_longest, reservation.shadow() - cluster.now);
      missing -= std::min(reservation.spare(), spoilt_[i].count_common(spoilt_[i], reservation.spare()));
    }
    if (allowed_.count_common(allowed_, missing) >= missing) return true;
    candidate.longest = next_longest;
    return false;
  }

  /// After `has_room`: the harmless nodes first, then as many others as each head can spare.
  void choose_nodes(const NodePool& pool, const Shape& shape, Time end) {
    chosen_.clear();
    placement_.pick(pool, shape, allowed_, shape.nodes, chosen_);
    for (size_t i = 0; i < reserved_; ++i) {
      const size_t affordable = std::min<size_t>(shape.nodes - chosen_.size(), reservations_[i].spare());
      if (affordable > 0 && end > reservations_[i].shadow())
        placement_.pick(pool, shape, spoilt_[i], affordable, chosen_);
    }
  }

  bool is_shortest_first_;
  /// The first `reserved_` are up to date.
  std::vector<Reservation> reservations_;
  size_t reserved_ = 0;
  std::vector<Candidate> candidates_;
  std::optional<Candidate> least_refused_;
  std::vector<NodeSet> spoilt_;
};

}  // namespace

std::unique_ptr<Scheduler> make_fcfs(Priority& priority, const Placement& placement) {
  return std::make_unique<Fcfs>(priority, placement);
}

std::unique_ptr<Scheduler> make_easy(Priority& priority, const Placement& placement, bool is_shortest_first) {
  return std::make_unique<Easy>(priority, placement, is_shortest_first);
}

SchedulerType fcfs_scheduler() {
  return {.make = [](const SchedulerParts& parts) { return make_fcfs(parts.priority, parts.placement); },
          .plans_past_closures = false};
}

SchedulerType easy_scheduler() {
  const auto make = [](const SchedulerParts& parts) {
    const SchedulerSettings& settings = parts.platform.scheduler;
    const bool is_plain = !parts.has_gates && !parts.platform.has_closures() &&
                          settings.order == SchedulerSettings::Order::kSubmission && !settings.backfills_shortest_first;
    return is_plain && only_counts_cores(parts.platform, parts.requests)
               ? make_pool_easy()
               : make_easy(parts.priority, parts.placement, settings.backfills_shortest_first);
  };
  return {.make = make, .heeds_shortest_first = true, .plans_past_closures = false};
}

}  // namespace tercel
