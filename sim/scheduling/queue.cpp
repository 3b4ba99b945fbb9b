#include "sim/scheduling/queue.h"

#include <utility>

namespace tercel {

Bucket& Queue::bucket_of(const Cluster& cluster, OptionId option) {
  size_t number = cluster.requests.options[option].shape;
  numbers_.resize(cluster.gates.size());
  for (size_t i = 0; i < numbers_.size(); ++i) {
    number = numbers_[i].try_emplace({number, cluster.gates[i]->group_of(option)}, numbers_[i].size()).first->second;
  }
  if (number >= buckets_.size()) buckets_.resize(number + 1);
  if (!buckets_[number]) buckets_[number] = std::make_unique<Bucket>(Bucket{.number = number});
  return *buckets_[number];
}

void Queue::occupy(Bucket& bucket, ShapeState& state) {
  if (state.buckets.empty()) {
    state.lacks_nodes = false;
    state.position = waiting_shapes_.size();
    waiting_shapes_.push_back(&state);
  }
  bucket.shape = state.shape;
  bucket.state = &state;
  bucket.position = occupied_.size();
  occupied_.push_back(&bucket);
  bucket.position_in_shape = state.buckets.size();
  state.buckets.push_back(&bucket);
}

void Queue::vacate(Bucket& bucket) {
  const auto unlist = [](auto& list, auto& item, auto position) {
    list.back()->*position = item.*position;
    list[item.*position] = list.back();
    list.pop_back();
  };
  unlist(occupied_, bucket, &Bucket::position);
  unlist(bucket.state->buckets, bucket, &Bucket::position_in_shape);
  if (bucket.state->buckets.empty()) unlist(waiting_shapes_, *bucket.state, &ShapeState::position);
}

void Queue::add(const Cluster& cluster, JobId job) {
  const Request& request = cluster.requests.jobs[job];
  if (ranks_.empty()) {
    ranks_.resize(cluster.requests.options.size(), kAbsent);
    homes_.resize(ranks_.size());
    for (const Shape& shape : cluster.requests.shapes)
      states_.push_back({&shape, static_cast<ShapeId>(states_.size())});
  }
  priority_.settle(cluster.now);
  for (OptionId option = request.first_option; option < request.end_option; ++option) {
    const Place place{ranks_[option] = priority_.rank(cluster.requests, option), option};
    Bucket& bucket = bucket_of(cluster, option);
    homes_[option] = static_cast<uint32_t>(bucket.number);
    if (bucket.places.empty()) {
      bucket.first = place;
      occupy(bucket, states_[cluster.requests.options[option].shape]);
    }
    joined_.push_back(&bucket);
    has_only_lengthened_ = has_only_lengthened_ && last_ < place;
    last_ = std::max(last_, place);
    bucket.first = std::min(bucket.first, place);
    bucket.places.insert(place, cluster.requests.options[place.option].estimate);
  }
}

void Queue::remove(const Cluster& cluster, JobId job) {
  // This start may close a gate on a head, which then no longer holds others back.
  if (!cluster.gates.empty()) has_only_lengthened_ = false;
  const Request& request = cluster.requests.jobs[job];
  for (OptionId option = request.first_option; option < request.end_option; ++option) {
    const Place place{std::exchange(ranks_[option], kAbsent), option};
    Bucket& bucket = *buckets_[homes_[option]];
    bucket.places.erase(place);
    if (bucket.places.empty()) {
      vacate(bucket);
    } else if (bucket.first == place) {
      bucket.first = *bucket.places.next(place);
    }
  }
}

void Queue::note_release(const Attempt& attempt) {
  // Jobs that end together on one node are common, and it need be looked at only once.
  if (attempt.nodes.size() == 1 && !released_.empty() && released_.back() == attempt.nodes[0]) return;
  released_.insert(released_.end(), attempt.nodes.begin(), attempt.nodes.end());
}

bool Queue::rank_if_stale(const Cluster& cluster) {
  if (!are_ranks_stale(cluster.now)) return false;
  ranks_hold_until_ = priority_.settle(cluster.now);
  last_ = {};
  for (Bucket* bucket : occupied_) {
    const PlaceTree old = std::exchange(bucket->places, {});
    for (auto was = old.next({}); was; was = old.next(*was)) {
      const Place place{ranks_[was->option] = priority_.rank(cluster.requests, was->option), was->option};
      bucket->places.insert(place, cluster.requests.options[place.option].estimate);
      last_ = std::max(last_, place);
    }
    bucket->first = *bucket->places.next({});
  }
  return true;
}

const std::vector<ShapeState*>& Queue::find_fitting(const Cluster& cluster, bool refusals_stand) {
  fitting_.clear();
  if (std::exchange(gate_openings_, cluster.gate_openings) != cluster.gate_openings || are_ranks_stale(cluster.now))
    has_only_lengthened_ = false;
  if (refusals_stand && has_only_lengthened_ && released_.empty() && joined_.size() == 1) {
    if (can_start(cluster, *joined_[0])) fitting_.push_back(joined_[0]->state);
  } else if (cluster.nodes.has_free_cores()) {
    for (ShapeState* state : waiting_shapes_) {
      const auto helps = [&](NodeId node) { return cluster.nodes.can_hold(*state->shape, node); };
      state->lacks_nodes = state->lacks_nodes && std::ranges::none_of(released_, helps);
      if (state->fits(cluster.nodes)) fitting_.push_back(state);
    }
  }
  released_.clear();
  joined_.clear();
  has_only_lengthened_ = true;
  return fitting_;
}

const std::vector<ShapeState*>& Queue::find_startable(const Cluster& cluster) {
  find_fitting(cluster, false);
  const auto is_held = [&](const Bucket* bucket) { return cluster.objection(bucket->first.option).has_value(); };
  std::erase_if(fitting_, [&](const ShapeState* state) { return std::ranges::all_of(state->buckets, is_held); });
  if (!fitting_.empty()) rank_if_stale(cluster);
  return fitting_;
}

}  // namespace tercel
