#pragma once

#include <vector>

#include "sim/scheduling/regions.h"
#include "sim/scheduling/slurm/preemption.h"

namespace tercel {

/// When and where Slurm expects a job to fit, by the running jobs' limits alone. As Slurm does, it tries the fit only
/// after ever larger batches of ends, and so answers late. A search is linear in the nodes that end by its answer.
class Forecast {
 public:
  using Starts = std::span<const Attempt* const>;

  Forecast(const Platform& platform, const Consecutive& choice, const Preemption& preemption);

  /// The running jobs have changed.
  void forget() {
    ++version_;
    free_for_ = nullptr;
  }

  /// kNever if it does not fit on `allowed` by `latest`. It answers as it would have before the `undone` starts, which
  /// are of this instant.
  Time earliest(const Cluster& cluster, const Shape& shape, const NodeSet& allowed, Time latest, Starts undone);
  /// Its nodes, after `earliest` has found a time.
  void choose_nodes(const Cluster& cluster, const Shape& shape, std::vector<NodeId>& chosen) const;

 private:
  /// One node of a running job.
  struct Release {
    Time end;
    NodeId node;
    const Shape* shape;
    const Attempt* attempt;
    /// The job that ends next, anywhere in the cluster.
    RunningJobs::Iterator next;
  };
  /// Those of one region in order of end, listed only as far as a search has gone.
  struct Releases {
    std::vector<Release> listed;
    RunningJobs::Iterator next;
    uint32_t region = 0;
    uint64_t version = 0;
  };
  Releases& releases_for(const Cluster& cluster, const Shape& shape);
  bool has_release(const Cluster& cluster, Releases& releases, size_t index) {
    return index < releases.listed.size() || list_more(cluster, releases);
  }
  bool list_more(const Cluster& cluster, Releases& releases);
  void give_back(const NodePool& pool, const Shape& shape, const Shape& leaving, const Attempt& attempt, NodeId node) {
    if (!leaving.whole_nodes || !attempt.parts.empty())
      return give_back_part(pool, shape, pool.held(attempt, leaving, node), node);
    vacated_.set(node);
    holders_.set(node);
    --missing_;
  }
  void give_back_part(const NodePool& pool, const Shape& shape, const Resources& part, NodeId node);

  const Consecutive& choice_;
  const Preemption& preemption_;
  std::optional<Regions> regions_;
  /// By region.
  std::vector<Releases> releases_;
  uint64_t version_ = 1;
  /// By node.
  std::vector<int> cores_;
  /// What a search has been given back: whole nodes, and by node the parts of those `touched_`.
  NodeSet vacated_;
  std::vector<Resources> returned_;
  std::vector<NodeId> touched_;
  /// The nodes that can hold `free_for_` now.
  NodeSet free_;
  const Shape* free_for_ = nullptr;
  NodeSet holders_;
  int missing_ = 0;
};

}  // namespace tercel
