#include "sim/scheduling/timeline.h"

namespace tercel {

void Timeline::reset(const Cluster& cluster) {
  pool_ = &cluster.nodes;
  now_ = cluster.now;
  bounds_.clear();
  steps_.resize(pool_->size());
  for (NodeId node = 0; node < steps_.size(); ++node) steps_[node].assign(1, {now_, pool_->free(node)});
  for (const RunningJob& job : cluster.running) {
    const Time end = std::max(job.expected_end, now_ + Duration(1));
    for (const NodeId node : job.attempt->nodes) {
      std::vector<Step>& steps = steps_[node];
      if (steps.back().from < end) steps.push_back({end, steps.back().free});
      steps.back().free += pool_->held(*job.shape, node);
    }
  }
}

Time Timeline::first_room(NodeId node, const Shape& shape, Time from, Duration length) const {
  const std::vector<Step>& steps = steps_[node];
  const Resources& demand = pool_->held(shape, node);
  // The last step has the whole node free, so a step that lacks room has a successor.
  for (auto step = std::ranges::upper_bound(steps, from, {}, &Step::from) - 1;
       step != steps.end() && step->from < from + length; ++step) {
    if (!step->free.covers(demand)) from = (step + 1)->from;
  }
  return from;
}

Time Timeline::end_of_room(NodeId node, const Shape& shape) const {
  for (const Step& step : steps_[node]) {
    if (!step.free.covers(pool_->held(shape, node))) return step.from;
  }
  return kNever;
}

Timeline::Bounds& Timeline::bounds_for(const Shape& shape, Duration length) {
  constexpr size_t kMostLengths = 16;
  std::map<Duration, Bounds>& by_length = bounds_[&shape];
  const auto [entry, is_new] = by_length.try_emplace(length);
  Bounds& bounds = entry->second;
  if (!is_new) return bounds;
  if (entry == by_length.begin()) {
    shape.eligible.for_each([&](NodeId node) { bounds.emplace_back(first_room(node, shape, now_, length), node); });
    std::ranges::make_heap(bounds, std::greater());
  } else if (by_length.size() <= kMostLengths) {
    bounds = std::prev(entry)->second;
  } else {
    bounds = std::move(std::prev(entry)->second);
    by_length.erase(std::prev(entry));
  }
  return bounds;
}

const Timeline::Slot& Timeline::earliest_fit(const Shape& shape, Duration length) {
  Bounds& bounds = bounds_for(shape, length);
  const auto best = bounds.end() - shape.nodes;
  for (bool is_settled = false; !is_settled;) {
    for (auto end = bounds.end(); end != best; --end) std::pop_heap(bounds.begin(), end, std::greater());
    // No start comes before the last of the best bounds. If all of them are met then, it is the start.
    slot_.start = best->first;
    slot_.nodes.clear();
    is_settled = true;
    for (auto bound = best; bound != bounds.end(); ++bound) {
      const Time room = first_room(bound->second, shape, slot_.start, length);
      is_settled = is_settled && bound->first == slot_.start && room == slot_.start;
      bound->first = room;
      slot_.nodes.push_back(bound->second);
      std::push_heap(bounds.begin(), bound + 1, std::greater());
    }
  }
  return slot_;
}

void Timeline::find_holders_now(const Shape& shape, Duration length, NodeSet& holders) const {
  pool_->find_holders(shape, holders);
  holders.for_each([&](NodeId node) { holders.set(node, end_of_room(node, shape) >= now_ + length); });
}

Duration Timeline::longest_fit_now(const Shape& shape) const {
  pool_->find_holders(shape, holders_);
  room_ends_.clear();
  holders_.for_each([&](NodeId node) { room_ends_.push_back(end_of_room(node, shape)); });
  if (std::ssize(room_ends_) < shape.nodes) return Duration::zero();
  const auto last_needed = room_ends_.begin() + shape.nodes - 1;
  std::ranges::nth_element(room_ends_, last_needed, std::greater());
  return *last_needed - now_;
}

size_t Timeline::step_at(std::vector<Step>& steps, Time time) {
  auto step = std::ranges::upper_bound(steps, time, {}, &Step::from) - 1;
  if (step->from < time) step = steps.insert(step + 1, {time, step->free});
  return step - steps.begin();
}

bool Timeline::has_room(const Shape& shape, std::span<const NodeId> nodes, Time start, Duration length) const {
  return start >= now_ &&
         std::ranges::all_of(nodes, [&](NodeId node) { return first_room(node, shape, start, length) == start; });
}

void Timeline::release(const Shape& shape, std::span<const NodeId> nodes, Time start, Duration length) {
  bounds_.clear();
  for (const NodeId node : nodes) {
    std::vector<Step>& steps = steps_[node];
    const size_t first = step_at(steps, start);
    const size_t last = step_at(steps, start + length);
    for (size_t i = first; i < last; ++i) steps[i].free += pool_->held(shape, node);
  }
}

void Timeline::reserve(const Shape& shape, std::span<const NodeId> nodes, Time start, Duration length) {
  for (const NodeId node : nodes) {
    std::vector<Step>& steps = steps_[node];
    const size_t first = step_at(steps, start);
    const size_t last = step_at(steps, start + length);
    for (size_t i = first; i < last; ++i) steps[i].free -= pool_->held(shape, node);
    // Jobs planned end to end on a node become one step, which keeps later searches short.
    if (first > 0 && steps[first].free == steps[first - 1].free) steps.erase(steps.begin() + first);
  }
}

}  // namespace tercel
