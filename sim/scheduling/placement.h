#pragma once

#include <vector>

#include "sim/engine/node_pool.h"

namespace tercel {

/// Decides where a job runs.
class Placement {
 public:
  virtual ~Placement() = default;
  /// Adds the best `count` of `allowed` to `chosen`, or all of them if there are fewer. Each can hold the shape now.
  virtual void pick(const NodePool& pool, const Shape& shape, const NodeSet& allowed, size_t count,
                    std::vector<NodeId>& chosen) const = 0;
};

/// The lowest-numbered nodes.
class FirstFit : public Placement {
 public:
  void pick(const NodePool& /*pool*/, const Shape& /*shape*/, const NodeSet& allowed, size_t count,
            std::vector<NodeId>& chosen) const override {
    for (size_t node = allowed.find_first(); count > 0 && node != NodeSet::npos;) {
      chosen.push_back(static_cast<NodeId>(node));
      if (--count > 0) node = allowed.find_next(node);
    }
  }
};

}  // namespace tercel
