#include "sim/scheduling/queue.h"

#include <bit>
#include <utility>

namespace tercel {

Queue::Kind& Queue::kind_of(const Cluster& cluster, const Option& option) {
  const Shape& shape = cluster.requests.shapes[option.shape];
  const uint32_t number = classes_.of(cluster, option.shape).number;
  const uint64_t doublings = is_for_slurm_ ? 0 : std::bit_width(static_cast<uint64_t>(option.estimate.count()));
  const auto [kind, is_new] = all_kinds_.try_emplace(uint64_t{number} << 8 | doublings);
  if (is_new) {
    kind->second = {&shape, SizeClasses::without_memory(shape), static_cast<uint32_t>(all_kinds_.size() - 1),
                    families_.try_emplace(SizeClasses::family_of(shape), families_.size()).first->second};
  }
  return kind->second;
}

uint32_t Queue::lane_of(const Cluster& cluster, OptionId id) {
  const Option& option = cluster.requests.options[id];
  Kind& kind = kind_of(cluster, option);
  Key key{kind.number, priority_.group_of(cluster.requests, id)};
  const Request request = is_for_slurm_ ? cluster.requests.jobs[option.job] : Request();
  if (is_for_slurm_) {
    const bool counts_users = cluster.platform.scheduler.slurm.bf_max_job_user != SIZE_MAX;
    key.push_back(uint64_t{request.array} << 32 | (counts_users ? request.user : kNoName));
  }
  bool goes_by_shape = request.array != kNoName;
  for (const Gate* gate : cluster.gates) {
    key.push_back(gate->group_of(id));
    goes_by_shape = goes_by_shape || gate->goes_by_shape(id);
  }
  if (goes_by_shape) key.push_back(option.shape);

  const auto [known, is_new] = lane_numbers_.try_emplace(key);
  if (!is_new) return known->second;
  if (unused_lanes_.empty()) {
    unused_lanes_.push_back(static_cast<uint32_t>(lanes_.size()));
    lanes_.emplace_back();
  }
  Lane& lane = lanes_[known->second = unused_lanes_.back()];
  unused_lanes_.pop_back();
  std::tie(lane.key, lane.kind, lane.array) = std::tuple(std::move(key), &kind, request.array);
  return known->second;
}

void Queue::retire_if_unused(uint32_t number) {
  Lane& lane = lanes_[number];
  if (lane.size > 0 || lane.is_held || lane.in_front || lane.key.empty()) return;
  lane_numbers_.erase(lane.key);
  lane.key.clear();
  unused_lanes_.push_back(number);
}

void Queue::add(const Cluster& cluster, JobId job) {
  const Request& request = cluster.requests.jobs[job];
  settle(last_progress_ = cluster.now);
  for (OptionId id = request.first_option; id < request.end_option; ++id) {
    const QueuePosition position =
        positions_[id] = {0, priority_.seniority(cluster.requests, job), id, lane_of(cluster, id)};
    const Option& option = cluster.requests.options[id];
    Lane& lane = lanes_[position.lane];
    lane.options.insert({position, {option.estimate, classes_.of(cluster, option.shape).memory}});
    if (++lane.size == 2 && lane.in_front) in_front_at(*lane.in_front)->is_alone = false;
    relist(cluster, position.lane);
  }
}

void Queue::remove(const Cluster& cluster, JobId job) {
  const Request& request = cluster.requests.jobs[job];
  last_progress_ = cluster.now;
  for (OptionId id = request.first_option; id < request.end_option; ++id) {
    const QueuePosition position = positions_.extract(id).mapped();
    lanes_[position.lane].options.erase(position);
    --lanes_[position.lane].size;
    has_lost_any_ = has_lost_any_ || id != step_.position.option;
    relist(cluster, position.lane);
    retire_if_unused(position.lane);
  }
}

void Queue::relist(const Cluster& cluster, uint32_t number) {
  ++version_;
  Lane& lane = lanes_[number];
  lane.followed_in = 0;
  Kind& kind = *lane.kind;
  const PositionTree::Entry* first = lane.is_held ? nullptr : lane.options.next({});
  const bool is_same = lane.is_listed && first != nullptr && first->position.option == lane.first.position.option;
  if (is_same ? lane.least == lane.options.least() : !lane.is_listed && first == nullptr) return;
  const bool had_any = !kind.lanes.empty();
  if (std::exchange(lane.is_listed, first != nullptr)) kind.lanes.erase(lane.first.position);
  if (first != nullptr) {
    if (!is_same) lane.first = {ranked(cluster, first->position), first->need};
    kind.lanes.insert({lane.first.position, lane.least = lane.options.least()});
  }
  if (!is_same && (lane.in_front || (first != nullptr && lane.first.position < front_end_)))
    changed_lanes_.push_back(number);
  note_lanes_of(kind, had_any);
}

void Queue::note_lanes_of(Kind& kind, bool had_any) {
  if (kind.lanes.empty()) {
    kind.first = kAfterAll;
    std::erase(kinds_, &kind);
    return;
  }
  kind.first = kind.lanes.next({})->position;
  kind.least = kind.lanes.least();
  const auto size_of = [](const Kind* one) {
    return std::tuple(one->family, one->shape->nodes, one->trial.per_node[kGpus], one->trial.per_node[kCores],
                      one->least.length);
  };
  if (!had_any) kinds_.insert(std::ranges::upper_bound(kinds_, size_of(&kind), {}, size_of), &kind);
}

bool Queue::is_held(const Cluster& cluster, const QueuePosition& position) {
  if (!cluster.objection(position.option)) return false;
  newly_held_.push_back(position.lane);
  return true;
}

void Queue::set_aside_held(const Cluster& cluster) {
  for (const uint32_t number : newly_held_) {
    Lane& lane = lanes_[number];
    for (size_t gate = 0; gate < cluster.gates.size() && !lane.is_held && lane.size > 0; ++gate) {
      const uint32_t latch = cluster.gates[gate]->latch_on(lane.options.next({})->position.option);
      if (latch == Gate::kNoLatch) continue;
      lane.is_held = true;
      held_.resize(cluster.gates.size());
      if (latch >= held_[gate].size()) held_[gate].resize(latch + 1);
      held_[gate][latch].push_back(number);
    }
    if (lane.is_listed == lane.is_held) relist(cluster, number);
    retire_if_unused(number);
  }
  newly_held_.clear();
}

bool Queue::has_newly_held(const Cluster& cluster) const {
  return !cluster.gates.empty() && std::ranges::any_of(lanes_, [&](const Lane& lane) {
    return lane.is_listed && cluster.objection(lane.first.position.option);
  });
}

void Queue::ask_gates(const Cluster& cluster) {
  if (cluster.gates.empty()) return;
  for (const Lane& lane : lanes_) {
    if (lane.is_listed) is_held(cluster, lane.first.position);
  }
  set_aside_held(cluster);
}

void Queue::note_release(const Cluster& cluster, const Attempt& attempt) {
  last_progress_ = cluster.now;
  for (size_t gate = 0; gate < held_.size(); ++gate) {
    latches_.clear();
    cluster.gates[gate]->list_latches(attempt.option, latches_);
    for (const uint32_t latch : latches_) {
      if (latch >= held_[gate].size()) continue;
      unlatched_.insert(unlatched_.end(), held_[gate][latch].begin(), held_[gate][latch].end());
      held_[gate][latch].clear();
    }
  }
}

void Queue::reopen(const Cluster& cluster) {
  const bool may_have_opened = std::exchange(gate_openings_, cluster.gate_openings) != cluster.gate_openings;
  for (size_t gate = 0; gate < held_.size(); ++gate) {
    if (!may_have_opened && !cluster.gates[gate]->drifts()) continue;
    for (std::vector<uint32_t>& lanes : held_[gate]) {
      unlatched_.insert(unlatched_.end(), lanes.begin(), lanes.end());
      lanes.clear();
    }
  }
  for (const uint32_t number : unlatched_) lanes_[number].is_held = false;
  std::swap(unlatched_, newly_held_);
  set_aside_held(cluster);
}

Time Queue::settle(Time now) {
  if (now < ranks_hold_until_ && !priority_.drifts()) return ranks_hold_until_;
  ++version_;
  ++rankings_;
  are_lanes_stale_ = true;
  for (const Waiting& first : front_) {
    lanes_[first.position.lane].in_front.reset();
    retire_if_unused(first.position.lane);
  }
  front_.clear();
  front_end_ = {};
  return ranks_hold_until_ = priority_.settle(now);
}

void Queue::rank_lanes(const Cluster& cluster) {
  for (Kind* kind : kinds_) kind->lanes.clear();
  for (Lane& lane : lanes_) {
    if (lane.is_listed)
      lane.kind->lanes.insert({lane.first.position = ranked(cluster, lane.first.position), lane.least});
  }
  for (Kind* kind : kinds_) note_lanes_of(*kind, true);
}

bool Queue::begin_pass(const Cluster& cluster, Kinds& kinds) {
  if (!cluster.nodes.has_free_cores()) return false;
  reopen(cluster);
  kinds = kinds_;
  if (settle(cluster.now) == kNever && !are_lanes_stale_) return !kinds.empty();
  const auto fits = [&](const Shape& shape, Duration /*length*/) { return cluster.nodes.fits(shape); };
  if (!first(cluster, kinds, fits)) return false;
  if (std::exchange(are_lanes_stale_, false)) rank_lanes(cluster);
  return may_pass_over_ = true;
}

void Queue::end_pass(const Cluster& cluster, Decisions& decisions) {
  // A change of priorities may yet let a job start that fits and was passed over, unless its nodes never open to it.
  if (std::exchange(may_pass_over_, false) && ranks_hold_until_ != kNever && may_yet_start(cluster))
    decisions.wake_at(ranks_hold_until_);
}

std::optional<Queue::Waiting> Queue::first(const Cluster& cluster, Kinds& kinds) {
  for (; !kinds.empty(); set_aside_held(cluster)) {
    const Kind& kind = **std::ranges::min_element(kinds, std::less(), &Kind::first);
    if (kind.lanes.empty()) break;
    if (!is_held(cluster, kind.first)) return Waiting{lanes_[kind.first.lane].first};
  }
  return std::nullopt;
}

void Queue::begin_walk() {
  update_front();
  walked_ = 0;
  cursors_.clear();
  step_.kind = nullptr;
  has_lost_any_ = false;
}

void Queue::update_front() {
  for (const uint32_t number : changed_lanes_) {
    Lane& lane = lanes_[number];
    if (lane.in_front) front_.erase(in_front_at(*std::exchange(lane.in_front, std::nullopt)));
    if (lane.is_listed && lane.first.position < front_end_)
      front_.insert(in_front_at(*(lane.in_front = lane.first.position)),
                    {lane.first, lane.kind, lane.array, lane.size == 1});
    retire_if_unused(number);
  }
  changed_lanes_.clear();
  // A front that is far longer than any walk would only make changes dear.
  for (deepest_ = std::max(deepest_, walked_); front_.size() > 2 * deepest_ + 256; front_.pop_back())
    lanes_[(front_end_ = front_.back().position).lane].in_front.reset();
}

void Queue::extend_front(const Cluster& cluster) {
  const auto kept = std::ssize(front_);
  for (const Lane& lane : lanes_) {
    if (!lane.is_listed || lane.in_front) continue;
    front_.push_back({{are_lanes_stale_ ? ranked(cluster, lane.first.position) : lane.first.position, lane.first.need},
                      lane.kind,
                      lane.array,
                      lane.size == 1});
  }
  const auto end = front_.begin() + std::min<ptrdiff_t>(std::ssize(front_), std::max<size_t>(2 * kept, deepest_) + 128);
  std::ranges::nth_element(front_.begin() + kept, end, front_.end(), std::less(), &Waiting::position);
  front_end_ = end == front_.end() ? kAfterAll : end->position;
  front_.erase(end, front_.end());
  std::ranges::sort(front_.begin() + kept, front_.end(), std::less(), &Waiting::position);
  for (const Waiting& first : std::span(front_).subspan(kept)) lanes_[first.position.lane].in_front = first.position;
}

const PositionTree::Entry* Queue::follower_of_step(const Cluster& cluster) {
  const QueuePosition& last = step_.position;
  Lane& lane = lanes_[last.lane];
  if (step_.index == 0 && lane.followed_in != rankings_) {
    lane.followers.clear();
    // The first may have just left, and the next walk must then begin further on.
    if (lane.is_listed && lane.first.position.option == last.option) lane.followed_in = rankings_;
  }
  if (step_.index == lane.followers.size()) {
    const PositionTree::Entry* next = lane.options.next({0, last.seniority, last.option});
    if (next == nullptr) return nullptr;
    const bool is_tied = next->position.seniority == last.seniority && priority_.ties_by_seniority();
    lane.followers.emplace_back(*next).position.rank =
        is_tied ? last.rank : priority_.rank(cluster.requests, next->position.option);
  }
  return &lane.followers[step_.index];
}

const Queue::Waiting* Queue::next(const Cluster& cluster, const QueuePosition& cleared) {
  const auto is_later = [](const Waiting& a, const Waiting& b) { return b.position < a.position; };
  while (true) {
    if (const PositionTree::Entry* next =
            step_.kind == nullptr || step_.is_alone ? nullptr : follower_of_step(cluster)) {
      static_cast<PositionTree::Entry&>(step_) = *next;
      ++step_.index;
      // Most often nothing comes between two of one lane.
      const bool is_next = walked_ < front_.size() ? is_later(front_[walked_], step_) : front_end_ == kAfterAll;
      if (is_next && (cursors_.empty() || is_later(cursors_.front(), step_)) && !has_lost_any_ &&
          !cluster.objection(step_.position.option))
        return &step_;
      cursors_.push_back(step_);
      std::ranges::push_heap(cursors_, is_later);
    }
    if (walked_ == front_.size() && front_end_ != kAfterAll) extend_front(cluster);
    if (walked_ < front_.size() && (cursors_.empty() || is_later(cursors_.front(), front_[walked_]))) {
      step_ = front_[walked_++];
    } else if (!cursors_.empty()) {
      std::ranges::pop_heap(cursors_, is_later);
      step_ = cursors_.back();
      cursors_.pop_back();
    } else {
      skip_lane();
      return nullptr;
    }
    if (has_lost_any_ && !holds(step_.position.option)) continue;
    if (step_.position < cleared || !is_held(cluster, step_.position)) return &step_;
    skip_lane();
    set_aside_held(cluster);
  }
}

}  // namespace tercel
