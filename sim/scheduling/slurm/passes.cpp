#include "sim/scheduling/slurm/passes.h"

#include <utility>

namespace tercel {
namespace {

std::vector<uint32_t> regions_of(const std::vector<Shape>& shapes) {
  std::vector<NodeSet> regions;
  for (const Shape& shape : shapes) {
    NodeSet merged = shape.eligible;
    std::erase_if(regions,
                  [&](const NodeSet& region) { return region.intersects(shape.eligible) && (merged |= region, true); });
    regions.push_back(std::move(merged));
  }
  std::vector<uint32_t> numbers;
  numbers.reserve(shapes.size());
  for (const Shape& shape : shapes)
    numbers.push_back(
        std::ranges::find_if(regions, [&](const NodeSet& region) { return region.intersects(shape.eligible); }) -
        regions.begin());
  return numbers;
}

}  // namespace

Passes::Passes(const Platform& platform, const Requests& requests, const Parts& parts)
    : settings_(platform.scheduler.slurm),
      parts_(parts),
      forecast_(platform, parts.choice, parts.preemption),
      plan_(platform, parts.calendar, forecast_),
      closed_(platform.node_count()),
      regions_(regions_of(requests.shapes)),
      ahead_(regions_.empty() ? 0 : *std::ranges::max_element(regions_) + 1),
      refused_(requests.shapes.size()) {}

template <class Close>
Passes::Fit Passes::fit_of(const Cluster& cluster, OptionId option, Close close) {
  const Shape& shape = cluster.requests.shape_of(option);
  const auto are_enough = [&] {
    parts_.calendar.close(shape, cluster.now, cluster.requests.options[option].estimate, holders_);
    close(holders_);
    return holders_.count_common(holders_, shape.nodes) >= shape.nodes;
  };
  if (cluster.nodes.fits(shape)) {
    cluster.nodes.find_holders(shape, holders_);
    if (are_enough()) return Fit::kNow;
  }
  if (!parts_.preemption.has_prey(shape)) return Fit::kNo;
  parts_.preemption.find_holders(cluster, shape, holders_);
  return are_enough() ? Fit::kByPreemption : Fit::kNo;
}

void Passes::start(const Cluster& cluster, Decisions& decisions, OptionId option) {
  const Shape& shape = cluster.requests.shape_of(option);
  chosen_.clear();
  parts_.placement.pick(cluster.nodes, shape, holders_, shape.nodes, chosen_);
  parts_.lanes.remove(cluster.requests.options[option].job);
  decisions.start(option, chosen_);
  forecast_.forget();
}

bool Passes::find_hopefuls(const Cluster& cluster) {
  hopefuls_.clear();
  for (const auto& [shape, lengths] : parts_.lanes.lengths()) hopefuls_.emplace_back(shape, lengths.begin()->first);
  return has_hopeful(cluster, [](ShapeId /*shape*/, Duration /*least*/) { return false; });
}

template <class Hopeless>
bool Passes::has_hopeful(const Cluster& cluster, Hopeless hopeless) {
  if (settings_.preempt_by != SlurmSettings::PreemptBy::kNone) return true;
  for (; !hopefuls_.empty(); hopefuls_.pop_back()) {
    const auto [shape, least] = hopefuls_.back();
    if (!hopeless(shape, least) && cluster.nodes.fits(cluster.requests.shapes[shape])) return true;
  }
  return false;
}

void Passes::run_main(const Cluster& cluster, Decisions& decisions, size_t depth) {
  const Platform& platform = cluster.platform;
  // A job in a reservation closes only that.
  std::vector<bool> is_closed(platform.partitions.size() + platform.reservations.size());
  const auto slot_of = [&](const Shape& shape) {
    return shape.reservation >= 0 ? platform.partitions.size() + shape.reservation : shape.partition;
  };
  const auto is_shut_out = [&](ShapeId shape, Duration /*least*/) -> bool {
    return is_closed[slot_of(cluster.requests.shapes[shape])];
  };
  if (!find_hopefuls(cluster)) return;
  closed_.clear();
  parts_.lanes.begin_walk();
  for (size_t seen = 0; seen < depth; ++seen) {
    const std::optional<OptionId> option = parts_.lanes.next(cluster);
    if (!option) return;
    const Shape& shape = cluster.requests.shape_of(*option);
    const bool is_reserved = shape.reservation >= 0;
    auto&& is_its_closed = is_closed[slot_of(shape)];
    const Fit fit = is_its_closed ? Fit::kNo : fit_of(cluster, *option, [&](NodeSet& nodes) { nodes -= closed_; });
    if (fit == Fit::kNow) {
      start(cluster, decisions, *option);
      if (!has_hopeful(cluster, is_shut_out)) return;
      continue;
    }
    if (fit == Fit::kByPreemption) parts_.preemption.make_room(cluster, *option, holders_);
    if (!is_its_closed) {
      holders_ = shape.eligible;
      parts_.calendar.close(shape, cluster.now, cluster.requests.options[*option].estimate, holders_);
      // One that even idle nodes would not let in blocks nobody.
      is_its_closed = holders_.count() >= shape.nodes;
      if (is_its_closed)
        closed_ |=
            is_reserved ? platform.reservations[shape.reservation].nodes : platform.partitions[shape.partition].nodes;
      if (!has_hopeful(cluster, is_shut_out)) return;
    }
    // The waiting tasks of an array are one job to Slurm. Others of a closed partition only use up the depth.
    if (cluster.requests.request_of(*option).array != kNoName || (is_its_closed && depth == SIZE_MAX))
      parts_.lanes.skip_lane();
  }
}

void Passes::begin_backfill() {
  plan_.clear();
  for (auto& [options, planned] : ahead_) {
    options.clear();
    planned = 0;
  }
  ++pass_;
  tested_ = {};
  parts_.lanes.begin_walk();
}

std::optional<OptionId> Passes::next_to_test(const Cluster& cluster) {
  while (tested_.all < settings_.bf_max_job_test && tested_.started < settings_.bf_max_job_start) {
    const std::optional<OptionId> option = parts_.lanes.next(cluster);
    if (!option) break;
    const Request& request = cluster.requests.request_of(*option);
    const auto is_past = [](auto& counts, auto key, size_t most) { return most != SIZE_MAX && counts[key]++ >= most; };
    if ((request.array != kNoName && tested_.planned_by_array[request.array] >= settings_.bf_max_job_array_resv) ||
        is_past(tested_.by_user, request.user, settings_.bf_max_job_user) ||
        is_past(tested_.by_partition, cluster.requests.shape_of(*option).partition, settings_.bf_max_job_part)) {
      parts_.lanes.skip_lane();
      continue;
    }
    ++tested_.all;
    return option;
  }
  return std::nullopt;
}

Passes::Fit Passes::fit_in_plan(const Cluster& cluster, OptionId option_id) {
  const Option& option = cluster.requests.options[option_id];
  auto& refused = refused_[option.shape];
  if (refused.first == pass_ && option.estimate >= refused.second) return Fit::kNo;
  bool had_room = false;
  const Fit fit = fit_of(cluster, option_id, [&](NodeSet& nodes) {
    had_room = had_room || nodes.count() >= cluster.requests.shapes[option.shape].nodes;
    plan_.close(cluster.now + option.estimate, nodes);
  });
  if (fit != Fit::kNo) return fit;
  refused = {pass_, option.estimate};
  tested_.has_plan_refused = tested_.has_plan_refused || had_room;
  return fit;
}

Passes::Fit Passes::fit_after_those_ahead(const Cluster& cluster, OptionId option) {
  auto& [options, planned] = ahead_[regions_[cluster.requests.options[option].shape]];
  Fit fit = fit_in_plan(cluster, option);
  // Those after the last that could have one of its nodes can wait.
  const auto end_of_rivals = [&, &ahead = options, &first = planned](size_t end) {
    for (ShapeId apart = UINT32_MAX; fit == Fit::kNow && end > first; --end) {
      const ShapeId shape = cluster.requests.options[ahead[end - 1]].shape;
      if (std::exchange(apart, shape) != shape && cluster.requests.shapes[shape].eligible.intersects(holders_)) break;
    }
    return end;
  };
  for (size_t end = end_of_rivals(options.size()); fit != Fit::kNo && planned < end;) {
    if (!plan_.reserve(cluster, options[planned++], holders_)) continue;
    fit = fit_in_plan(cluster, option);
    end = end_of_rivals(fit == Fit::kNow ? end : options.size());
  }
  return fit;
}

void Passes::leave_waiting(const Cluster& cluster, OptionId option) {
  if (const NameId array = cluster.requests.request_of(option).array; array != kNoName)
    ++tested_.planned_by_array[array];
  if (cluster.platform.qos[cluster.requests.shape_of(option).qos].reserves)
    ahead_[regions_[cluster.requests.options[option].shape]].first.push_back(option);
}

bool Passes::run_backfill(const Cluster& cluster, Decisions& decisions) {
  if (!find_hopefuls(cluster)) return false;
  begin_backfill();
  const auto is_refused = [&](ShapeId shape, Duration least) {
    return refused_[shape].first == pass_ && refused_[shape].second <= least;
  };
  while (const auto option = next_to_test(cluster)) {
    const ShapeId shape = cluster.requests.options[*option].shape;
    const auto refusal = refused_[shape];
    const Fit fit = fit_after_those_ahead(cluster, *option);
    if (fit == Fit::kNow) {
      start(cluster, decisions, *option);
      ++tested_.started;
    } else {
      if (fit == Fit::kByPreemption) parts_.preemption.make_room(cluster, *option, holders_);
      leave_waiting(cluster, *option);
    }
    if ((fit == Fit::kNow || refused_[shape] != refusal) && !has_hopeful(cluster, is_refused)) break;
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
    parts_.calendar.close(shape, cluster.now, length, holders_);
    if (nodes.count() < shape.nodes || holders_.count() >= shape.nodes) continue;
    return parts_.calendar.hindrance_to(shape, cluster.now, length, nodes).value_or(Hindrance());
  }
  if (!settings_.backfill || free.count() < shape.nodes) return {};
  begin_backfill();
  while (const auto option = next_to_test(cluster)) {
    if (*option != wanted) {
      leave_waiting(cluster, *option);
    } else if (fit_after_those_ahead(cluster, wanted) == Fit::kNow) {
      return {Hindrance::Kind::kTimer};
    } else {
      return {Hindrance::Kind::kPlannedJob, plan_.first_owner(free)};
    }
  }
  return {Hindrance::Kind::kDepth};
}

}  // namespace tercel
