#pragma once

#include <utility>

#include "sim/engine/scheduler.h"

namespace tercel {

/// A `Reservation` where only a count of cores matters. `make` costs in proportion to the jobs that are expected to end
/// by the shadow time, `bring_forward` to those that it passes, and the rest is O(1).
class PoolReservation {
 public:
  [[nodiscard]] Time shadow() const { return shadow_; }
  [[nodiscard]] int spare() const { return spare_; }

  void make(const Cluster& cluster, int missing_cores) {
    shadow_ = cluster.now;
    spare_ = -missing_cores;
    at_shadow_ = 0;
    for (const RunningJob& job : cluster.running) {
      if (job.expected_end > shadow_) {
        if (spare_ >= 0) break;
        shadow_ = job.expected_end;
        at_shadow_ = 0;
      }
      spare_ += cores_of(*job.shape);
      at_shadow_ += cores_of(*job.shape);
    }
  }

  /// A job takes cores, or with a negative number gives them back.
  void note_taking(int cores, Time expected_end) {
    spare_ -= expected_end > shadow_ ? cores : 0;
    at_shadow_ += expected_end == shadow_ ? cores : 0;
  }

  void bring_forward(const Cluster& cluster) {
    if (spare_ < at_shadow_ || shadow_ == cluster.now) return;
    const auto begin = cluster.running.begin();
    auto first = cluster.running.first_after(shadow_ - Duration(1));
    while (spare_ >= at_shadow_ && shadow_ > cluster.now) {
      spare_ -= std::exchange(at_shadow_, 0);
      shadow_ = first == begin ? cluster.now : std::max(cluster.now, std::prev(first)->expected_end);
      while (first != begin && std::prev(first)->expected_end == shadow_) at_shadow_ += cores_of(*(--first)->shape);
    }
  }

 private:
  Time shadow_;
  int spare_ = 0;
  /// Held by the jobs that are expected to end just then.
  int at_shadow_ = 0;
};

}  // namespace tercel
