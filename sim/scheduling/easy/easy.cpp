#include <utility>

#include "sim/scheduling/easy/easy.h"
#include "sim/scheduling/queue.h"
#include "sim/scheduling/reservation.h"

namespace tercel {
namespace {

/// Starts jobs in order until one does not fit. That job is a head, and holds back every job that
/// could use one of its nodes. The rest go on, so separate hardware has a head of its own.
class Fcfs : public Scheduler {
 public:
  Fcfs(Priority& priority, const Placement& placement) : placement_(placement), queue_(priority) {}

  void on_queued(const Cluster& cluster, JobId job) override { queue_.add(cluster, job); }

  void on_withdrawn(const Cluster& cluster, JobId job) override { queue_.remove(cluster, job); }
  void on_released(const Cluster& cluster, const Attempt& attempt) override { queue_.note_release(cluster, attempt); }

  void decide(const Cluster& cluster, Decisions& decisions) override {
    do {
      must_repeat_ = false;
      if (!queue_.begin_pass(cluster, fitting_)) break;
      start_in_order(cluster, decisions);
      if (!must_repeat_ && !heads_.empty()) backfill(cluster, decisions);
    } while (must_repeat_);
    queue_.end_pass(cluster, decisions);
  }

 protected:
  virtual void backfill(const Cluster& /*cluster*/, Decisions& /*decisions*/) {}
  virtual void on_start_in_order(const Shape& /*shape*/) {}

  void start(const Cluster& cluster, Decisions& decisions, OptionId option) {
    const Request& request = cluster.requests.request_of(option);
    // Another option of this job may be a head, or be next in line for backfilling.
    must_repeat_ = request.end_option - request.first_option > 1 && !heads_.empty();
    queue_.remove(cluster, cluster.requests.options[option].job);
    decisions.start(option, chosen_);
  }

  const Placement& placement_;
  Queue queue_;
  /// Those that may fit on the nodes that are free.
  Queue::Kinds fitting_;
  std::vector<OptionId> heads_;
  bool must_repeat_ = false;
  NodeSet allowed_;
  std::vector<NodeId> chosen_;

 private:
  void start_in_order(const Cluster& cluster, Decisions& decisions) {
    heads_.clear();
    not_held_back_ = queue_.kinds();
    while (!must_repeat_ && cluster.nodes.has_free_cores()) {
      const auto next = queue_.first(cluster, not_held_back_);
      if (!next) return;
      const OptionId option = next->position.option;
      const Shape& shape = cluster.requests.shape_of(option);
      const bool has_room = cluster.nodes.fits(shape);
      if (has_room) cluster.find_holders(option, allowed_);
      if (has_room && allowed_.count_common(allowed_, shape.nodes) >= shape.nodes) {
        chosen_.clear();
        placement_.pick(cluster.nodes, shape, allowed_, shape.nodes, chosen_);
        start(cluster, decisions, option);
        on_start_in_order(shape);
      } else {
        heads_.push_back(option);
        std::erase_if(not_held_back_, [&, family = UINT32_MAX, meets_it = false](const Queue::Kind* kind) mutable {
          if (std::exchange(family, kind->family) != kind->family)
            meets_it = kind->shape->eligible.intersects(shape.eligible);
          return meets_it;
        });
      }
    }
  }

  Queue::Kinds not_held_back_;
};

/// As Fcfs, but a later job may start if it delays no head.
class Easy final : public Fcfs {
 public:
  Easy(Priority& priority, const Placement& placement, bool is_shortest_first)
      : Fcfs(priority, placement), is_shortest_first_(is_shortest_first) {}

  void on_extended(const Cluster& /*cluster*/, const Attempt& /*attempt*/) override { reserved_ = 0; }
  void on_released(const Cluster& cluster, const Attempt& attempt) override {
    Fcfs::on_released(cluster, attempt);
    for (Reservation& reservation : reservations()) reservation.note_release(cluster, attempt);
  }

 private:
  std::span<Reservation> reservations() { return {reservations_.data(), reserved_}; }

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
      if (i < reserved_ && &reservation.head() == &head && reservation.shadow() >= cluster.now &&
          cluster.availability.is_constant()) {
        reservation.bring_forward(cluster);
      } else {
        reservation.make(cluster, head, cluster.requests.options[heads_[i]].estimate);
      }
    }
    reserved_ = heads_.size();
  }

  void backfill(const Cluster& cluster, Decisions& decisions) override {
    bool is_reserved = false;
    const auto delays_no_head = [&](const Shape& shape, Duration length) {
      if (!cluster.nodes.fits(shape)) return false;
      if (!std::exchange(is_reserved, true)) reserve(cluster);
      return has_room(cluster, shape, length);
    };
    while (!must_repeat_) {
      const auto next = is_shortest_first_ ? queue_.shortest(cluster, fitting_, delays_no_head)
                                           : queue_.first(cluster, fitting_, delays_no_head);
      if (!next) return;
      const Shape& shape = cluster.requests.shape_of(next->position.option);
      const Time end = cluster.now + next->need.length;
      has_room(cluster, shape, next->need.length);
      choose_nodes(cluster.nodes, shape, end);
      for (Reservation& reservation : reservations()) reservation.admit(cluster.nodes, shape, chosen_, end);
      start(cluster, decisions, next->position.option);
    }
  }

  /// Sorts its nodes into those that cost no head anything and those that each head would lose.
  bool has_room(const Cluster& cluster, const Shape& shape, Duration length) {
    const NodePool& pool = cluster.nodes;
    pool.find_holders(shape, allowed_);
    cluster.availability.close(shape, cluster.now, length, allowed_);
    if (contested_.size() < reserved_) contested_.resize(reserved_, NodeSet(pool.size()));
    int missing = shape.nodes;
    for (size_t i = 0; i < reserved_; ++i) {
      const Reservation& reservation = reservations_[i];
      if (cluster.now + length <= reservation.shadow()) continue;
      reservation.split_off_contested(pool, shape, allowed_, contested_[i]);
      missing -= std::min(reservation.spare(), contested_[i].count_common(contested_[i], reservation.spare()));
    }
    return allowed_.count_common(allowed_, missing) >= missing;
  }

  /// After `has_room`: the harmless nodes first, then as many others as each head can spare.
  void choose_nodes(const NodePool& pool, const Shape& shape, Time end) {
    chosen_.clear();
    placement_.pick(pool, shape, allowed_, shape.nodes, chosen_);
    for (size_t i = 0; i < reserved_; ++i) {
      const size_t affordable = std::min<size_t>(shape.nodes - chosen_.size(), reservations_[i].spare());
      if (affordable > 0 && end > reservations_[i].shadow())
        placement_.pick(pool, shape, contested_[i], affordable, chosen_);
    }
  }

  bool is_shortest_first_;
  /// The first `reserved_` are up to date.
  std::vector<Reservation> reservations_;
  size_t reserved_ = 0;
  std::vector<NodeSet> contested_;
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
