#pragma once

#include <vector>

#include "sim/scheduling/slurm/preemption.h"

namespace tercel {

/// When and where Slurm expects a job to fit, by the running jobs' limits alone. As Slurm does, it tries the fit only
/// after ever larger batches of ends, and so answers late. A search is linear in the nodes that end by its answer.
class Forecast {
 public:
  Forecast(const Platform& platform, const Consecutive& choice, const Preemption& preemption)
      : choice_(choice), preemption_(preemption), returned_(platform.node_count()) {}

  /// The running jobs have changed.
  void forget() {
    releases_.clear();
    unlisted_.reset();
  }

  /// kNever if it does not fit on `allowed` by `latest`.
  Time earliest(const Cluster& cluster, const Shape& shape, const NodeSet& allowed, Time latest);
  /// Its nodes, after `earliest` has found a time.
  void choose_nodes(const Cluster& cluster, const Shape& shape, std::vector<NodeId>& chosen) const;

 private:
  /// One node of a running job.
  struct Release {
    Time end;
    NodeId node;
    const RunningJob* job;
  };
  /// Whether there is a release of this index. They are listed only as far as a search goes.
  bool has_release(const Cluster& cluster, size_t index) { return index < releases_.size() || list_more(cluster); }
  bool list_more(const Cluster& cluster);
  void give_back(const NodePool& pool, const Shape& shape, const Release& release);

  const Consecutive& choice_;
  const Preemption& preemption_;
  /// In order of end.
  std::vector<Release> releases_;
  std::optional<std::set<RunningJob>::const_iterator> unlisted_;
  std::vector<Resources> returned_;
  std::vector<NodeId> touched_;
  NodeSet holders_;
  int missing_ = 0;
};

}  // namespace tercel
