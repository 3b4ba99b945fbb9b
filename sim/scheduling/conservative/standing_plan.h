#pragma once

#include <vector>

#include "sim/scheduling/queue.h"

namespace tercel {

/// Knows when a conservative plan for one region would be the last one over again, and so start nothing. Each job that
/// was left waiting is planned for a running job's end or later, so time alone changes nothing until the first of
/// those. Events elsewhere can only move gates. While a plan stands, a check is linear in the region's buckets.
class StandingPlan {
 public:
  /// A job of the region has come, gone or been extended, or the ranks have changed.
  void forget() { until_ = Time::min(); }

  /// Ends a pass that came to the `entered` buckets. `is_in` tells the region's shapes.
  template <class IsIn>
  void keep(const Cluster& cluster, const Queue& queue, const std::vector<const Bucket*>& entered, IsIn is_in) {
    // If a start has closed a gate on jobs that were planned, the next plan leaves them out.
    if (std::ranges::any_of(entered, [&](const Bucket* bucket) { return is_held(cluster, *bucket); })) return;
    const auto first = std::find_if(cluster.running.begin(), cluster.running.end(),
                                    [&](const RunningJob& job) { return is_in(*job.shape); });
    if (first != cluster.running.end()) until_ = first->expected_end;
    find_held(cluster, queue, is_in, held_);
  }

  /// If it does not, it is forgotten. A start anywhere may close a gate, so it must be asked again after each.
  template <class IsIn>
  bool stands(const Cluster& cluster, const Queue& queue, IsIn is_in) {
    if (cluster.now < until_) {
      find_held(cluster, queue, is_in, held_now_);
      if (held_now_ == held_) return true;
    }
    forget();
    return false;
  }

 private:
  static bool is_held(const Cluster& cluster, const Bucket& bucket) {
    return !bucket.places.empty() && cluster.objection(bucket.first.option);
  }

  template <class IsIn>
  static void find_held(const Cluster& cluster, const Queue& queue, IsIn is_in, std::vector<const Bucket*>& held) {
    held.clear();
    if (cluster.gates.empty()) return;
    for (const ShapeState* state : queue.waiting_shapes()) {
      if (!is_in(*state->shape)) continue;
      for (const Bucket* bucket : state->buckets) {
        if (is_held(cluster, *bucket)) held.push_back(bucket);
      }
    }
  }

  Time until_ = Time::min();
  std::vector<const Bucket*> held_;
  std::vector<const Bucket*> held_now_;
};

}  // namespace tercel
