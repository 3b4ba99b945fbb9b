#pragma once

#include <vector>

#include "sim/engine/scheduler.h"
#include "sim/scheduling/placement.h"

namespace tercel {

/// Slurm's choice of nodes, as docs/slurm.md states it.
class Consecutive : public Placement {
 public:
  explicit Consecutive(const Platform& platform);

  void pick(const NodePool& pool, const Shape& shape, const NodeSet& allowed, size_t count,
            std::vector<NodeId>& chosen) const override {
    pick_by([&](NodeId node) { return pool.free(node)[kCores]; }, shape, allowed, count, chosen);
  }

  /// The same, for a time at which each node will have `free_cores(node)`.
  template <class FreeCores>
  void pick_by(FreeCores free_cores, const Shape& shape, const NodeSet& allowed, size_t count,
               std::vector<NodeId>& chosen) const {
    // A job that is spread evenly can use no more of a node than its part.
    const bool is_capped = shape.nodes > 1 && !shape.whole_nodes && !takes_least_loaded(shape);
    for (auto nodes = by_weight_.begin(); nodes != by_weight_.end() && count > 0; ++nodes) {
      of_one_weight_.assign_common(allowed, *nodes);
      candidates_.clear();
      of_one_weight_.for_each([&](NodeId node) {
        candidates_.push_back({node, is_capped ? shape.per_node[kCores] : free_cores(node)});
      });
      const size_t taken = std::min(count, candidates_.size());
      if (takes_least_loaded(shape)) {
        put_least_loaded_first();
        for (size_t i = 0; i < taken; ++i) chosen.push_back(candidates_[i].node);
      } else {
        choose(taken, chosen);
      }
      count -= taken;
    }
  }

  /// For a shape that may be split. Requires that `allowed` has room for all its units, on enough nodes.
  [[nodiscard]] std::vector<UnequalPart> split(const NodePool& pool, const Shape& shape, const NodeSet& allowed) const;

 private:
  struct Candidate {
    NodeId node;
    int cores;
  };
  /// Candidates that are neighbours, or share a leaf switch.
  struct Run {
    size_t first;
    size_t size;
    int64_t cores;
  };
  [[nodiscard]] bool takes_least_loaded(const Shape& shape) const {
    return platform_.partitions[shape.partition].takes_least_loaded;
  }
  void put_least_loaded_first() const;
  void find_runs() const;
  void choose(size_t count, std::vector<NodeId>& chosen) const;

  const Platform& platform_;
  /// Lightest first.
  std::vector<NodeSet> by_weight_;
  mutable NodeSet of_one_weight_;
  mutable std::vector<Candidate> candidates_;
  mutable std::vector<Run> runs_;
};

}  // namespace tercel
