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
  return buckets_[number];
}

void Queue::add(const Cluster& cluster, JobId job) {
  const Request& request = cluster.requests.jobs[job];
  ranks_.resize(cluster.requests.options.size(), kAbsent);
  priority_.settle(cluster.now);
  for (OptionId option = request.first_option; option < request.end_option; ++option) {
    const Place place{ranks_[option] = priority_.rank(cluster.requests, option), option};
    Bucket& bucket = bucket_of(cluster, place.option);
    if (bucket.places.empty()) {
      bucket.shape = &cluster.requests.shape_of(place.option);
      bucket.first = place;
      bucket.lacks_nodes = false;
      bucket.position = occupied_.size();
      occupied_.push_back(&bucket);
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
    Bucket& bucket = bucket_of(cluster, place.option);
    bucket.places.erase(place);
    if (bucket.places.empty()) {
      occupied_.back()->position = bucket.position;
      occupied_[bucket.position] = occupied_.back();
      occupied_.pop_back();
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

void Queue::rank_afresh(const Cluster& cluster) {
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
}

const std::vector<Bucket*>& Queue::find_startable(const Cluster& cluster, bool refusals_stand) {
  startable_.clear();
  const bool are_ranks_stale = cluster.now >= ranks_hold_until_ || priority_.drifts();
  if (std::exchange(gate_openings_, cluster.gate_openings) != cluster.gate_openings || are_ranks_stale)
    has_only_lengthened_ = false;
  if (cluster.nodes.has_free_cores()) {
    const bool only_joined = refusals_stand && has_only_lengthened_ && released_.empty() && joined_.size() == 1;
    for (Bucket* bucket : only_joined ? joined_ : occupied_) {
      const auto helps = [&](NodeId node) { return cluster.nodes.can_hold(*bucket->shape, node); };
      if (bucket->lacks_nodes && std::ranges::none_of(released_, helps)) continue;
      bucket->lacks_nodes = false;
      if (can_start(cluster, *bucket)) startable_.push_back(bucket);
    }
  }
  if (are_ranks_stale && !startable_.empty()) rank_afresh(cluster);
  released_.clear();
  joined_.clear();
  has_only_lengthened_ = true;
  return startable_;
}

bool Queue::can_start(const Cluster& cluster, Bucket& bucket) {
  if (bucket.lacks_nodes || bucket.places.empty()) return false;
  bucket.lacks_nodes = !cluster.nodes.fits(*bucket.shape);
  return !bucket.lacks_nodes && !cluster.objection(bucket.first.option);
}

}  // namespace tercel
