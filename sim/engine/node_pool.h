#pragma once

#include <span>
#include <vector>

#include "sim/engine/requests.h"

namespace tercel {

/// What is free on each node now. With m nodes of which p are partly used, `fits` and
/// `find_holders` are O(m / 64 + p).
class NodePool {
 public:
  explicit NodePool(const Platform& platform);

  [[nodiscard]] size_t size() const { return free_.size(); }
  [[nodiscard]] const Resources& free(NodeId node) const { return free_[node]; }
  [[nodiscard]] const Resources& held(const Shape& shape, NodeId node) const { return shape.held_on(capacity_[node]); }
  /// It grows with every change.
  [[nodiscard]] uint64_t version() const { return version_; }
  /// False if no job at all could start.
  [[nodiscard]] bool has_free_cores() const { return idle_count_ > 0 || !partly_used_.empty(); }

  [[nodiscard]] bool can_hold(const Shape& shape, NodeId node) const {
    return shape.eligible.contains(node) && free_[node].covers(held(shape, node));
  }
  [[nodiscard]] bool fits(const Shape& shape) const {
    int missing = shape.nodes - (idle_count_ > 0 ? idle_.count_common(shape.eligible, shape.nodes) : 0);
    if (missing <= 0 || shape.whole_nodes) return missing <= 0;
    for (const NodeId node : partly_used_) {
      if (can_hold(shape, node) && --missing == 0) return true;
    }
    return false;
  }
  /// Sets `holders` to every node that can hold a part of `shape` now.
  void find_holders(const Shape& shape, NodeSet& holders) const;

  /// Requires `can_hold`.
  void take(const Shape& shape, NodeId node) { change(node, held(shape, node), -1); }
  void release(const Shape& shape, NodeId node) { change(node, held(shape, node), 1); }

 private:
  void change(NodeId node, const Resources& amount, int sign);

  std::vector<Resources> capacity_;
  std::vector<Resources> free_;
  NodeSet idle_;
  int idle_count_;
  uint64_t version_ = 1;
  /// Nodes with some cores free and some held, in no order, and where each sits in that list.
  std::vector<NodeId> partly_used_;
  std::vector<uint32_t> positions_;
};

}  // namespace tercel
