#include "sim/scheduling/slurm/passes.h"

#include <utility>

namespace tercel {

Passes::Passes(const Platform& platform, const Requests& requests, const Parts& parts)
    : settings_(platform.scheduler.slurm),
      parts_(parts),
      forecast_(platform, parts.choice, parts.preemption),
      plan_(platform, forecast_),
      closed_(platform.node_count()),
      regions_(requests.shapes),
      ahead_(regions_.size()) {}

template <class Close>
bool Passes::fits_in_parts(const Cluster& cluster, const Shape& shape, Duration length, Close close) {
  cluster.nodes.find_holders_of_units(shape, holders_);
  cluster.availability.close(shape, cluster.now, length, holders_);
  close(holders_);
  int units = 0;
  int nodes = 0;
  return holders_.any_of([&](NodeId node) {
    units += cluster.nodes.free(node).room_for(shape.split.unit);
    return ++nodes >= shape.split.fewest_nodes && units >= shape.split.units;
  });
}

template <class Close>
Passes::Fit Passes::fit_of(const Cluster& cluster, const Shape& shape, Duration length, Close close) {
  const auto are_enough = [&] {
    cluster.availability.close(shape, cluster.now, length, holders_);
    close(holders_);
    return holders_.count_common(holders_, shape.nodes) >= shape.nodes;
  };
  if (shape.split.units > 0) {
    if (fits_in_parts(cluster, shape, length, close)) return Fit::kNow;
  } else if (cluster.nodes.fits(shape)) {
    cluster.nodes.find_holders(shape, holders_);
    if (are_enough()) return Fit::kNow;
  }
  if (!parts_.preemption.can_preempt(shape)) return Fit::kNo;
  parts_.preemption.find_holders(cluster, shape, holders_);
  return are_enough() ? Fit::kByPreemption : Fit::kNo;
}

void Passes::start(const Cluster& cluster, Decisions& decisions, OptionId option) {
  const Shape& shape = cluster.requests.shape_of(option);
  parts_.queue.remove(cluster, cluster.requests.options[option].job);
  if (shape.split.units > 0) {
    decisions.start_in_parts(option, parts_.choice.split(cluster.nodes, shape, holders_));
  } else {
    chosen_.clear();
    parts_.placement.pick(cluster.nodes, shape, holders_, shape.nodes, chosen_);
    decisions.start(option, chosen_);
  }
}

template <class CannotStart>
bool Passes::has_candidate(CannotStart cannot_start) {
  if (settings_.preempt_by != SlurmSettings::PreemptBy::kNone) return true;
  while (!candidates_.empty() && (candidates_.back()->lanes.empty() || cannot_start(*candidates_.back())))
    candidates_.pop_back();
  return !candidates_.empty();
}

void Passes::run_main(const Cluster& cluster, Decisions& decisions, size_t depth) {
  const Platform& platform = cluster.platform;
  // A job in a reservation closes only that.
  std::vector<bool> is_closed(platform.partitions.size() + platform.reservations.size());
  const auto slot_of = [&](const Shape& shape) {
    return shape.reservation >= 0 ? platform.partitions.size() + shape.reservation : shape.partition;
  };
  const auto fit_outside_closed = [&](Queue::Kind& kind, const Need& need) {
    return is_closed[slot_of(*kind.shape)]
               ? Fit::kNo
               : fit_of(cluster, kind.with(need), need.length, [&](NodeSet& nodes) { nodes -= closed_; });
  };
  const auto is_shut_out = [&](Queue::Kind& kind) { return fit_outside_closed(kind, kind.least) == Fit::kNo; };
  closed_.clear();
  candidates_ = parts_.queue.kinds();
  if (!has_candidate(is_shut_out)) return;
  parts_.queue.begin_walk();
  for (size_t seen = 0; seen < depth; ++seen) {
    const Waiting* waiting = parts_.queue.next(cluster);
    if (waiting == nullptr) return;
    const Shape& shape = *waiting->kind->shape;
    const bool is_reserved = shape.reservation >= 0;
    auto&& is_its_closed = is_closed[slot_of(shape)];
    const Fit fit = fit_outside_closed(*waiting->kind, waiting->need);
    if (fit == Fit::kNow) {
      start(cluster, decisions, waiting->position.option);
      if (!has_candidate(is_shut_out)) return;
      continue;
    }
    if (fit == Fit::kByPreemption) parts_.preemption.make_room(cluster, waiting->position.option, holders_);
    if (!is_its_closed) {
      holders_ = shape.eligible;
      cluster.availability.close(shape, cluster.now, waiting->need.length, holders_);
      // One that even idle nodes would not let in blocks nobody.
      is_its_closed = holders_.count() >= shape.nodes;
      if (is_its_closed) closed_ |= is_reserved ? shape.eligible : platform.partitions[shape.partition].nodes;
      if (!has_candidate(is_shut_out)) return;
    }
    // The waiting tasks of an array are one job to Slurm. Others of a closed partition only use up the depth.
    if (waiting->array != kNoName || (is_its_closed && depth == SIZE_MAX)) parts_.queue.skip_lane();
  }
}

void Passes::begin_backfill() {
  plan_.clear();
  for (auto& [options, planned] : ahead_) {
    options.clear();
    planned = 0;
  }
  started_ = 0;
  for (const uint32_t kind : kinds_refused_) refused_[kind].clear();
  kinds_refused_.clear();
  tested_ = {};
  ++passes_;
  parts_.queue.begin_walk();
}

size_t& Passes::planned_of(NameId array) {
  if (array >= planned_by_array_.size()) planned_by_array_.resize(array + 1);
  auto& [pass, count] = planned_by_array_[array];
  if (std::exchange(pass, passes_) != passes_) count = 0;
  return count;
}

bool Passes::is_past_share(const Cluster& cluster, const Waiting& waiting) {
  if (waiting.array != kNoName && planned_of(waiting.array) >= settings_.bf_max_job_array_resv) return true;
  if (settings_.bf_max_job_user != SIZE_MAX &&
      tested_.by_user[cluster.requests.request_of(waiting.position.option).user]++ >= settings_.bf_max_job_user)
    return true;
  return settings_.bf_max_job_part != SIZE_MAX &&
         tested_.by_partition[waiting.kind->shape->partition]++ >= settings_.bf_max_job_part;
}

const Queue::Waiting* Passes::next_to_test(const Cluster& cluster) {
  while (tested_.all < settings_.bf_max_job_test && started_ < settings_.bf_max_job_start) {
    const Waiting* waiting = parts_.queue.next(cluster);
    if (waiting == nullptr) break;
    if (is_past_share(cluster, *waiting)) {
      parts_.queue.skip_lane();
      continue;
    }
    ++tested_.all;
    return waiting;
  }
  return nullptr;
}

bool Passes::is_refused(const Queue::Kind& kind, const Need& need) const {
  return kind.number < refused_.size() &&
         std::ranges::any_of(refused_[kind.number], [&](const Need& less) { return need.covers(less); });
}

Passes::Fit Passes::fit_in_plan(const Cluster& cluster, Queue::Kind& kind, const Need& need) {
  if (is_refused(kind, need)) return Fit::kNo;
  const Shape& shape = kind.with(need);
  const Duration length = need.length;
  bool had_room = false;
  const Fit fit = fit_of(cluster, shape, length, [&](NodeSet& nodes) {
    had_room = had_room || nodes.count_common(nodes, shape.nodes) >= shape.nodes;
    plan_.close(cluster.now + length, nodes);
  });
  if (fit != Fit::kNo) return fit;
  if (kind.number >= refused_.size()) refused_.resize(kind.number + 1);
  if (refused_[kind.number].empty()) kinds_refused_.push_back(kind.number);
  refused_[kind.number].push_back(need);
  tested_.has_plan_refused = tested_.has_plan_refused || had_room;
  return fit;
}

size_t Passes::end_of_competitors(const Cluster& cluster, const Ahead& ahead, size_t end, Duration length) {
  if (end == ahead.planned) return end;
  rooms_.clear();
  holders_.for_each([&](NodeId node) {
    rooms_.push_back({node, plan_.open_until(node) - cluster.now,
                      forecast_.most_free_by(cluster, node, cluster.now + length + settings_.bf_resolution)});
  });
  for (const Queue::Kind* apart = nullptr; end > ahead.planned; --end) {
    const Passed& other = ahead.options[end - 1];
    if (other.kind == apart) continue;
    const Shape& shape = other.kind->with(other.need);
    if (!shape.eligible.intersects(holders_)) apart = other.kind;
    const bool may_preempt = parts_.preemption.can_preempt(shape);
    const auto could_take = [&](const Room& room) {
      return other.need.length < room.length && shape.eligible.contains(room.node) &&
             (may_preempt || room.free.covers(cluster.nodes.held(shape, room.node)));
    };
    if (other.kind != apart && std::ranges::any_of(rooms_, could_take)) break;
  }
  return end;
}

Passes::Fit Passes::fit_after_those_ahead(const Cluster& cluster, const Waiting& waiting) {
  Ahead& ahead = ahead_[regions_.of(*waiting.kind->shape)];
  Fit fit = fit_in_plan(cluster, *waiting.kind, waiting.need);
  const size_t all = ahead.options.size();
  for (size_t end = fit == Fit::kNow ? end_of_competitors(cluster, ahead, all, waiting.need.length) : all;
       fit != Fit::kNo && ahead.planned < end;) {
    const Passed& next = ahead.options[ahead.planned++];
    if (!plan_.reserve(cluster, next.option, holders_, started_ - next.starts)) continue;
    fit = fit_in_plan(cluster, *waiting.kind, waiting.need);
    end = fit == Fit::kNow ? end_of_competitors(cluster, ahead, end, waiting.need.length) : all;
  }
  return fit;
}

void Passes::leave_waiting(const Cluster& cluster, const Waiting& waiting) {
  if (waiting.array != kNoName) ++planned_of(waiting.array);
  if (!cluster.platform.qos[waiting.kind->shape->qos].reserves) return;
  ahead_[regions_.of(*waiting.kind->shape)].options.push_back(
      {waiting.position.option, waiting.kind, waiting.need, started_});
}

bool Passes::run_backfill(const Cluster& cluster, Decisions& decisions) {
  begin_backfill();
  const auto cannot_start = [&](Queue::Kind& kind) { return fit_in_plan(cluster, kind, kind.least) == Fit::kNo; };
  candidates_ = parts_.queue.kinds();
  if (!has_candidate(cannot_start)) return tested_.has_plan_refused;
  while (const Waiting* waiting = next_to_test(cluster)) {
    if (is_refused(*waiting->kind, waiting->need)) {
      leave_waiting(cluster, *waiting);
      continue;
    }
    const Fit fit = fit_after_those_ahead(cluster, *waiting);
    if (fit == Fit::kNow) {
      start(cluster, decisions, waiting->position.option);
    } else {
      if (fit == Fit::kByPreemption) parts_.preemption.make_room(cluster, waiting->position.option, holders_);
      leave_waiting(cluster, *waiting);
    }
    if (!has_candidate(cannot_start)) break;
  }
  return tested_.has_plan_refused;
}

Hindrance Passes::hindrance_to(const Cluster& cluster, OptionId wanted) {
  const Shape& shape = cluster.requests.shape_of(wanted);
  const Duration length = cluster.requests.options[wanted].estimate;
  // It would not start on an idle machine, or else not on the nodes that are free.
  NodeSet free;
  cluster.nodes.find_holders(shape, free);
  for (const NodeSet& nodes : {shape.eligible, free}) {
    holders_ = nodes;
    cluster.availability.close(shape, cluster.now, length, holders_);
    if (nodes.count() < shape.nodes || holders_.count() >= shape.nodes) continue;
    const std::optional<int> reservation = cluster.availability.reservation_on(shape, cluster.now, length, nodes);
    return reservation ? Hindrance{Hindrance::Kind::kReservation, static_cast<uint32_t>(*reservation)}
                       : Hindrance{Hindrance::Kind::kClosedNodes};
  }
  if (!settings_.backfill || free.count() < shape.nodes) return {};
  begin_backfill();
  while (const Waiting* waiting = next_to_test(cluster)) {
    if (waiting->position.option != wanted) {
      leave_waiting(cluster, *waiting);
    } else if (fit_after_those_ahead(cluster, *waiting) == Fit::kNow) {
      return {Hindrance::Kind::kTimer};
    } else {
      return {Hindrance::Kind::kPlannedJob, plan_.first_owner(free)};
    }
  }
  return {Hindrance::Kind::kDepth};
}

}  // namespace tercel
