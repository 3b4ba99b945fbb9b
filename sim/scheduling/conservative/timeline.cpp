#include "sim/scheduling/conservative/timeline.h"

#include <functional>
#include <utility>

namespace tercel {

void Timeline::note_extension(const Cluster& cluster, const Attempt& attempt) {
  releases_.note_release(attempt);
  releases_.note_start(cluster, attempt);
}

void Timeline::reset(const Cluster& cluster) {
  cluster_ = &cluster;
  pool_ = &cluster.nodes;
  now_ = cluster.now;
  ++resets_;
  if (!cluster.availability.is_constant())
    last_step_ = cluster.running.empty() ? now_ : end_of(*std::prev(cluster.running.end())->attempt);
  nodes_.resize(pool_->size());
  taken_now_.clear();
  releases_.begin_pass();
  ++searches_;
}

std::vector<Timeline::Step>& Timeline::steps_of(NodeId id) {
  Node& node = nodes_[id];
  if (std::exchange(node.made_in, resets_) == resets_) return node.steps;
  node.steps.assign(1, {now_, pool_->free(id)});
  for (const Releases::Release& release : releases_.on(id)) {
    const Time end = std::max(release.moment.first, now_ + Duration(1));
    if (node.steps.back().from < end) node.steps.push_back({end, node.steps.back().free});
    node.steps.back().free += release.held;
  }
  return node.steps;
}

Time Timeline::first_room(NodeId node, const Shape& shape, Time from, Duration length) {
  if (!pool_->admits(shape, node)) from = std::max(from, end_of(*releases_.on(node).back().attempt));
  const Availability& availability = cluster_->availability;
  if (availability.is_constant()) return first_free(node, shape, from, length);
  // Reservations that come again may leave a job's nodes open only at different times.
  const Time last_try = availability.search_horizon(last_step_);
  for (Time tried = Time::min(); from <= last_try;) {
    if (std::exchange(tried, from) == from) return from;
    from = availability.first_open(shape, node, first_free(node, shape, from, length), length);
  }
  return kNever;
}

Time Timeline::first_free(NodeId node, const Shape& shape, Time from, Duration length) {
  const std::vector<Step>& steps = steps_of(node);
  const Resources& demand = pool_->held(shape, node);
  // The last step has the whole node free, so a step that lacks room has a successor.
  for (auto step = std::ranges::upper_bound(steps, from, {}, &Step::from) - 1;
       step != steps.end() && step->from < from + length; ++step) {
    if (!step->free.covers(demand)) from = (step + 1)->from;
  }
  return from;
}

Time Timeline::end_of_room(NodeId node, const Shape& shape) {
  const Availability& availability = cluster_->availability;
  const Time open_until = availability.is_constant() ? kNever : availability.open_until(shape, node, now_);
  if (nodes_[node].reserved_in != resets_) return open_until;
  for (const Step& step : nodes_[node].steps) {
    if (!step.free.covers(pool_->held(shape, node))) return std::min(step.from, open_until);
  }
  return open_until;
}

Timeline::Bounds& Timeline::bounds_for(const Shape& shape, Duration length) {
  constexpr size_t kMostNeeds = 24;
  const auto [number, memory] = classes_.of(*cluster_, &shape - cluster_->requests.shapes.data());
  if (number >= bounds_.size()) bounds_.resize(number + 1);
  auto& [by_need, count, made_in] = bounds_[number];
  if (std::exchange(made_in, searches_) != searches_) count = 0;
  const Need need{length, memory};
  // Of those that hold for it, the last to be used has learnt most.
  Bounds* less = nullptr;
  for (Bounds& other : std::span(by_need).first(count)) {
    if (need.covers(other.need) &&
        (less == nullptr || other.need == need || (less->need != need && other.used_in > less->used_in)))
      less = &other;
  }
  by_need.reserve(kMostNeeds);
  if (count == by_need.size() && count < kMostNeeds) by_need.emplace_back();
  Bounds& bounds = less != nullptr && less->need == need ? *less
                   : count < kMostNeeds                  ? by_need[count++]
                                                         : *std::ranges::min_element(by_need, {}, &Bounds::used_in);
  if (less == nullptr) {
    pool_->find_holders(shape, holders_);
    for (const NodeId node : taken_now_) holders_.set(node, shape.eligible.contains(node));
    bounds.heap.clear();
    // In order, they are a heap already.
    holders_.for_each([&](NodeId node) { bounds.heap.push_back({now_, node}); });
    (bounds.outside = shape.eligible) -= holders_;
    bounds.rest = releases_.in_order(*cluster_, shape);
  } else if (less != &bounds) {
    bounds = *less;
  }
  bounds.need = need;
  bounds.used_in = ++uses_;
  return bounds;
}

void Timeline::feed(Bounds& bounds) const {
  for (; !bounds.rest.empty(); bounds.rest = bounds.rest.subspan(1)) {
    const auto [end, node] = bounds.rest[0];
    if (!bounds.heap.empty() && end > bounds.heap.front().time) return;
    if (bounds.outside.contains(node)) bounds.add(std::max(end, now_ + Duration(1)), node);
  }
}

Timeline::Bound Timeline::take_best(Bounds& bounds) const {
  feed(bounds);
  std::pop_heap(bounds.heap.begin(), bounds.heap.end());
  const Bound best = bounds.heap.back();
  bounds.heap.pop_back();
  return best;
}

const Timeline::Slot& Timeline::earliest_fit(const Shape& shape, Duration length) {
  Bounds& bounds = bounds_for(shape, length);
  const auto has_room_then = [&](const Bound& bound) {
    const Time room = first_room(bound.node, shape, slot_.start, length);
    if (room > slot_.start) bounds.add(room, bound.node);
    return room == slot_.start;
  };
  // No start comes before the last of the best bounds. Those that cannot be met then make way for the next best.
  for (best_.clear(); std::ssize(best_) < shape.nodes;) {
    while (std::ssize(best_) < shape.nodes) best_.push_back(take_best(bounds));
    slot_.start = best_.back().time;
    std::erase_if(best_, std::not_fn(has_room_then));
  }
  // Others may have room from just then too, and lower numbers.
  if (shape.nodes > 1) std::ranges::make_heap(best_, {}, &Bound::node);
  while (shape.nodes > 1) {
    feed(bounds);
    if (bounds.heap.empty() || bounds.heap.front().time > slot_.start || bounds.heap.front().node > best_.front().node)
      break;
    const Bound other = take_best(bounds);
    if (!has_room_then(other)) continue;
    std::ranges::pop_heap(best_, {}, &Bound::node);
    bounds.add(slot_.start, std::exchange(best_.back(), other).node);
    std::ranges::push_heap(best_, {}, &Bound::node);
  }
  slot_.nodes.clear();
  for (const Bound& bound : best_) bounds.add(slot_.start, slot_.nodes.emplace_back(bound.node));
  return slot_;
}

void Timeline::find_holders_now(const Shape& shape, Duration length, NodeSet& holders) {
  pool_->find_holders(shape, holders);
  holders.for_each([&](NodeId node) { holders.set(node, end_of_room(node, shape) >= now_ + length); });
}

Duration Timeline::longest_fit_now(const Shape& shape) {
  pool_->find_holders(shape, holders_);
  room_ends_.clear();
  holders_.for_each([&](NodeId node) { room_ends_.push_back(end_of_room(node, shape)); });
  if (std::ssize(room_ends_) < shape.nodes) return Duration::zero();
  const auto last_needed = room_ends_.begin() + shape.nodes - 1;
  std::ranges::nth_element(room_ends_, last_needed, std::greater());
  return *last_needed - now_;
}

Duration Timeline::longest_room(const Shape& shape, const NodeSet& nodes, Time from, Time before) {
  Duration longest{};
  const bool is_endless = nodes.any_of([&](NodeId node) {
    if (!shape.eligible.contains(node)) return false;
    const std::vector<Step>& steps = steps_of(node);
    Time since = from;
    for (auto step = std::ranges::upper_bound(steps, from, {}, &Step::from) - 1; since < before; ++step) {
      if (step == steps.end()) return true;
      if (step->free.covers(pool_->held(shape, node))) continue;
      longest = std::max(longest, step->from - since);
      since = (step + 1)->from;
    }
    return false;
  });
  return is_endless ? kForever : longest;
}

size_t Timeline::step_at(std::vector<Step>& steps, Time time) {
  auto step = std::ranges::upper_bound(steps, time, {}, &Step::from) - 1;
  if (step->from < time) step = steps.insert(step + 1, {time, step->free});
  return step - steps.begin();
}

bool Timeline::has_room(const Shape& shape, std::span<const NodeId> nodes, Time start, Duration length) {
  return start >= now_ &&
         std::ranges::all_of(nodes, [&](NodeId node) { return first_room(node, shape, start, length) == start; });
}

void Timeline::release(const Shape& shape, std::span<const NodeId> nodes, Time start, Duration length) {
  ++searches_;
  for (const NodeId node : nodes) {
    std::vector<Step>& steps = steps_of(node);
    const size_t first = step_at(steps, start);
    const size_t last = step_at(steps, start + length);
    for (size_t i = first; i < last; ++i) steps[i].free += pool_->held(shape, node);
  }
}

void Timeline::reserve(const Shape& shape, std::span<const NodeId> nodes, Time start, Duration length) {
  last_step_ = std::max(last_step_, start + length);
  for (const NodeId node : nodes) {
    std::vector<Step>& steps = steps_of(node);
    const size_t first = step_at(steps, start);
    const size_t last = step_at(steps, start + length);
    for (size_t i = first; i < last; ++i) steps[i].free -= pool_->held(shape, node);
    nodes_[node].reserved_in = resets_;
    if (start == now_) taken_now_.push_back(node);
    // Jobs planned end to end on a node become one step, which keeps later searches short.
    if (first > 0 && steps[first].free == steps[first - 1].free) steps.erase(steps.begin() + first);
  }
}

}  // namespace tercel
