#pragma once

#include <vector>

#include "sim/results/run.h"

namespace tercel {

/// An attempt, with where it ran.
struct Placed {
  Attempt attempt;
  Time end;
  Ending ending = Ending::kFinished;
};

/// Hears a replay, and keeps what the books do not: each attempt's nodes.
class ScheduleRecorder : public Observer {
 public:
  explicit ScheduleRecorder(const Jobs& jobs) : jobs_(jobs) {}

  void on_end(const Attempt& attempt, Time now, Ending ending) override {
    if (jobs_.records[attempt.option].never_starts) return;
    placed_.push_back({attempt, now, ending});
    placed_.back().attempt.start = std::min(attempt.start + attempt.boot, now);
  }

  /// In order of start, and those of no length first.
  std::vector<Placed> finish() && {
    std::ranges::stable_sort(placed_, {}, [](const Placed& one) { return std::pair(one.attempt.start, one.end); });
    return std::move(placed_);
  }

 private:
  const Jobs& jobs_;
  std::vector<Placed> placed_;
};

/// A finished replay, as every export reads it.
struct Schedule {
  const Run& run;
  std::vector<Placed> attempts;

  [[nodiscard]] const Trace& trace() const { return run.prepared.trace; }
  [[nodiscard]] const Platform& platform() const { return run.prepared.platform; }
  [[nodiscard]] const Requests& requests() const { return run.prepared.projected.jobs.requests; }
  [[nodiscard]] const Job& job_of(const Placed& placed) const { return trace().jobs[placed.attempt.job]; }
  [[nodiscard]] const Shape& shape_of(const Placed& placed) const { return requests().shape_of(placed.attempt.option); }
  [[nodiscard]] const Resources& held_on(const Placed& placed, NodeId node) const {
    return placed.attempt.held_on(node, shape_of(placed), platform().type_of(node).capacity);
  }
  /// By node: the site's own name for it, or else its type and a number.
  [[nodiscard]] std::vector<std::string> host_names() const;
};

}  // namespace tercel
