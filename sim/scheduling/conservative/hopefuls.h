#pragma once

#include <vector>

#include "sim/scheduling/queue.h"

namespace tercel {

/// The buckets that may still hold a job that can start in a pass, by shape: under limits a shape has one for each
/// user. A search is linear in the shapes, and in the buckets of those that still fit.
class Hopefuls {
 public:
  /// Where one start may close a gate and the next open it again, a bucket that is held now is out of the pass.
  void assign(const Cluster& cluster, const std::vector<ShapeState*>& startable, bool may_gates_open) {
    runs_.resize(startable.size());
    for (size_t i = 0; i < startable.size(); ++i) {
      runs_[i].state = startable[i];
      runs_[i].buckets = startable[i]->buckets;
      if (may_gates_open)
        std::erase_if(runs_[i].buckets, [&](const Bucket* bucket) { return cluster.objection(bucket->first.option); });
    }
  }

  /// The first place after `after` that no gate holds and that is no longer than `longest_for` its shape. A bucket
  /// found to have none is dropped. Those of a shape that is given no length are left unasked, and unless it
  /// `asks_all`, so are those that begin after the answer.
  template <class LongestFor>
  std::optional<Place> first(const Cluster& cluster, Place after, bool asks_all, LongestFor longest_for) {
    std::optional<Place> best;
    for (auto& [state, buckets] : runs_) {
      if (buckets.empty() || !state->fits(cluster.nodes)) continue;
      const std::optional<Duration> longest = longest_for(*state->shape);
      for (size_t i = 0; longest && i < buckets.size();) {
        if (!asks_all && best && *best < buckets[i]->first) {
          ++i;
        } else if (const std::optional<Place> place = first_in(cluster, *buckets[i], after, *longest)) {
          if (!best || *place < *best) best = place;
          ++i;
        } else {
          buckets[i] = buckets.back();
          buckets.pop_back();
        }
      }
    }
    return best;
  }

 private:
  struct Run {
    ShapeState* state = nullptr;
    std::vector<Bucket*> buckets;
  };

  static std::optional<Place> first_in(const Cluster& cluster, const Bucket& bucket, Place after, Duration longest) {
    if (bucket.places.empty() || bucket.places.shortest() > longest || cluster.objection(bucket.first.option))
      return std::nullopt;
    return longest == kForever && after < bucket.first ? bucket.first : bucket.places.next(after, longest);
  }

  std::vector<Run> runs_;
};

}  // namespace tercel
