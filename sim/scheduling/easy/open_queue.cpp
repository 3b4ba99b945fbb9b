#include "sim/scheduling/easy/open_queue.h"

#include <utility>

namespace tercel {
namespace {

void move_all(std::vector<const Bucket*>& from, std::vector<const Bucket*>& to) {
  to.insert(to.end(), from.begin(), from.end());
  from.clear();
}

}  // namespace

void OpenQueue::add(const Cluster& cluster, JobId job) {
  shapes_.resize(cluster.requests.shapes.size());
  queue_.add(cluster, job);
  relist_homes(cluster, job);
}

void OpenQueue::remove(const Cluster& cluster, JobId job) {
  queue_.remove(cluster, job);
  relist_homes(cluster, job);
}

void OpenQueue::withdraw(const Cluster& cluster, JobId job) {
  queue_.withdraw(cluster, job);
  relist_homes(cluster, job);
}

void OpenQueue::note_release(const Cluster& cluster, const Attempt& attempt) {
  queue_.note_release(attempt);
  for (size_t gate = 0; gate < set_aside_.size(); ++gate) {
    latches_.clear();
    cluster.gates[gate]->list_latches(attempt.option, latches_);
    for (const uint32_t latch : latches_) {
      if (latch < set_aside_[gate].size()) move_all(set_aside_[gate][latch], unlatched_);
    }
  }
}

void OpenQueue::relist_homes(const Cluster& cluster, JobId job) {
  const Request& request = cluster.requests.jobs[job];
  for (OptionId option = request.first_option; option < request.end_option; ++option) relist(queue_.home_of(option));
}

void OpenQueue::relist(const Bucket& bucket) {
  if (bucket.number >= fronts_.size()) fronts_.resize(bucket.number + 1);
  Front& front = fronts_[bucket.number];
  if (front.state == Front::State::kSetAside) return;
  if (front.state == Front::State::kListed && front.place == bucket.first && front.shortest == bucket.places.shortest())
    return;
  unlist(bucket);
  if (bucket.places.empty()) return;
  front = {Front::State::kListed, bucket.first, bucket.places.shortest()};
  auto& [tree, first] = shapes_[bucket.state->id];
  tree.insert(front.place, front.shortest);
  if (!first || front.place < *first) first = front.place;
}

void OpenQueue::unlist(const Bucket& bucket) {
  Front& front = fronts_[bucket.number];
  if (std::exchange(front.state, Front::State::kAbsent) != Front::State::kListed) return;
  auto& [tree, first] = shapes_[bucket.state->id];
  tree.erase(front.place);
  if (first == front.place) first = tree.next({});
}

bool OpenQueue::set_aside(const Cluster& cluster, const Bucket& bucket) {
  for (size_t gate = 0; gate < cluster.gates.size(); ++gate) {
    const uint32_t latch = cluster.gates[gate]->latch_on(bucket.first.option);
    if (latch == Gate::kNoLatch) continue;
    unlist(bucket);
    fronts_[bucket.number].state = Front::State::kSetAside;
    set_aside_.resize(cluster.gates.size());
    if (latch >= set_aside_[gate].size()) set_aside_[gate].resize(latch + 1);
    set_aside_[gate][latch].push_back(&bucket);
    return true;
  }
  return false;
}

const std::vector<ShapeState*>& OpenQueue::find_startable(const Cluster& cluster, Decisions& decisions,
                                                          bool refusals_stand) {
  const bool may_have_opened = std::exchange(gate_openings_, cluster.gate_openings) != cluster.gate_openings;
  for (size_t gate = 0; gate < set_aside_.size(); ++gate) {
    if (!may_have_opened && !cluster.gates[gate]->drifts()) continue;
    for (auto& held : set_aside_[gate]) move_all(held, unlatched_);
  }
  for (const Bucket* bucket : unlatched_) {
    fronts_[bucket->number].state = Front::State::kAbsent;
    if (!bucket->places.empty() && !set_aside(cluster, *bucket)) relist(*bucket);
  }
  unlatched_.clear();

  startable_.clear();
  for (ShapeState* shape : queue_.find_fitting(cluster, refusals_stand)) {
    if (bound_of(*shape) && first_of(cluster, *shape)) startable_.push_back(shape);
  }
  if (startable_.empty()) return startable_;
  if (queue_.rank_if_stale(cluster)) {
    for (const Bucket* bucket : queue_.occupied()) relist(*bucket);
  }
  queue_.wake_for_new_ranks(decisions);
  return startable_;
}

std::optional<Place> OpenQueue::first_of(const Cluster& cluster, const ShapeState& shape, Duration longest) {
  const auto& [tree, first] = shapes_[shape.id];
  std::optional<Place> best;
  for (auto front = longest == kForever ? first : tree.next({}, longest); front && (!best || *front < *best);
       front = tree.next(*front, longest)) {
    const Bucket& bucket = queue_.home_of(front->option);
    if (set_aside(cluster, bucket)) continue;
    if (cluster.requests.options[front->option].estimate <= longest) return front;
    const auto place = bucket.places.next({}, longest);
    if (!best || place < best) best = place;
  }
  return best;
}

std::optional<Place> OpenQueue::shortest_of(const Cluster& cluster, const ShapeState& shape, Duration longest) {
  const PlaceTree& tree = shapes_[shape.id].tree;
  while (!tree.empty() && tree.shortest() <= longest) {
    if (const auto place = first_of(cluster, shape, tree.shortest())) return place;
  }
  return std::nullopt;
}

}  // namespace tercel
