#pragma once

#include <memory>
#include <vector>

#include "sim/engine/node_pool.h"

namespace tercel {

/// Decides where a job runs.
class Placement {
 public:
  virtual ~Placement() = default;
  /// Whether its choice stands when nodes that it did not choose are taken away.
  [[nodiscard]] virtual bool judges_nodes_alone() const { return false; }
  /// Adds the best `count` (at least 1) of `allowed` to `chosen`, or all of them if there are fewer. Each can hold the
  /// shape now.
  virtual void pick(const NodePool& pool, const Shape& shape, const NodeSet& allowed, size_t count,
                    std::vector<NodeId>& chosen) const = 0;
};

/// The lowest-numbered nodes.
class FirstFit : public Placement {
 public:
  [[nodiscard]] bool judges_nodes_alone() const override { return true; }
  void pick(const NodePool& /*pool*/, const Shape& /*shape*/, const NodeSet& allowed, size_t count,
            std::vector<NodeId>& chosen) const override {
    const size_t enough = chosen.size() + count;
    allowed.any_of([&](NodeId node) {
      chosen.push_back(node);
      return chosen.size() == enough;
    });
  }
};

/// The platform's own, which must outlive it. Policies that choose among options place by first fit.
std::unique_ptr<Placement> make_placement(const Platform& platform);

}  // namespace tercel
