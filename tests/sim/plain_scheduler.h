#pragma once

#include <vector>

#include "sim/engine/scheduler.h"

namespace tercel::test {

/// The three scheduling rules, written to be obviously right: a list of jobs, and a list of who holds what and when.
class PlainScheduler : public Scheduler {
 public:
  explicit PlainScheduler(std::string kind) : kind_(std::move(kind)) {}

  void on_queued(const Cluster& /*cluster*/, JobId job) override { waiting_.push_back(job); }
  void on_withdrawn(const Cluster& /*cluster*/, JobId job) override { std::erase(waiting_, job); }
  void on_released(const Cluster& /*cluster*/, const Attempt& /*attempt*/) override {}
  void decide(const Cluster& cluster, Decisions& decisions) override;

 private:
  /// False if it must begin again.
  bool pass(const Cluster& cluster, Decisions& decisions);
  void decide_conservative(const Cluster& cluster, Decisions& decisions);

  std::string kind_;
  std::vector<JobId> waiting_;
};

/// The first time at which the shape would fit if the running jobs ended as expected.
Time shadow_time(const Cluster& cluster, const Shape& shape);

}  // namespace tercel::test
