#pragma once

#include <span>
#include <vector>

#include "sim/scheduling/queue.h"

namespace tercel {

/// The buckets that may still hold a job that can start in a pass, by shape: under limits a shape has one for each
/// user. A search is linear in the shapes, and in the buckets of those that still fit.
class Hopefuls {
 public:
  /// Calls `visit` on each of their shapes.
  template <class Visit>
  void assign(const std::vector<Bucket*>& startable, Visit visit) {
    buckets_ = startable;
    runs_.clear();
    for (auto first = buckets_.begin(); first != buckets_.end();) {
      ShapeState* state = (*first)->state;
      const auto last = std::find_if(first, buckets_.end(), [&](const Bucket* one) { return one->state != state; });
      visit(*state->shape);
      runs_.push_back({state, {first, last}});
      first = last;
    }
  }

  /// The first place after `after` that no gate holds and that is no longer than `longest_for` its shape. A bucket
  /// found to have none is dropped. Those of a shape that is given no length are left unasked, and unless it
  /// `asks_all`, so are those that begin after the answer.
  template <class LongestFor>
  std::optional<Place> first(const Cluster& cluster, Place after, bool asks_all, LongestFor longest_for) {
    std::erase_if(runs_, [&](const Run& run) { return run.buckets.empty() || !run.state->fits(cluster.nodes); });
    std::optional<Place> best;
    for (auto& [state, buckets] : runs_) {
      const std::optional<Duration> longest = longest_for(*state->shape);
      for (size_t i = 0; longest && i < buckets.size();) {
        if (!asks_all && best && *best < buckets[i]->first) {
          ++i;
        } else if (const std::optional<Place> place = first_in(cluster, *buckets[i], after, *longest)) {
          if (!best || *place < *best) best = place;
          ++i;
        } else {
          buckets[i] = buckets.back();
          buckets = buckets.first(buckets.size() - 1);
        }
      }
    }
    return best;
  }

 private:
  struct Run {
    ShapeState* state;
    std::span<Bucket*> buckets;
  };

  static std::optional<Place> first_in(const Cluster& cluster, const Bucket& bucket, Place after, Duration longest) {
    if (bucket.places.empty() || bucket.places.shortest() > longest || cluster.objection(bucket.first.option))
      return std::nullopt;
    return longest == kForever && after < bucket.first ? bucket.first : bucket.places.next(after, longest);
  }

  std::vector<Bucket*> buckets_;
  std::vector<Run> runs_;
};

}  // namespace tercel
