#include "sim/engine/node_pool.h"

namespace tercel {

NodePool::NodePool(const Platform& platform)
    : idle_(platform.all_nodes()), idle_count_(idle_.count()), positions_(idle_count_) {
  for (NodeId node = 0; node < platform.node_count(); ++node) capacity_.push_back(platform.type_of(node).capacity);
  free_ = capacity_;
}

void NodePool::find_holders(const Shape& shape, NodeSet& holders) const {
  holders.assign_common(idle_, shape.eligible);
  if (shape.whole_nodes) return;
  for (const NodeId node : partly_used_) {
    if (can_hold(shape, node)) holders.set(node);
  }
}

void NodePool::change(NodeId node, const Resources& amount, int sign) {
  // Every job holds a core, so cores alone tell a node's state.
  const int all = capacity_[node][kCores];
  const int before = free_[node][kCores];
  const int after = before + sign * amount[kCores];
  sign > 0 ? free_[node] += amount : free_[node] -= amount;
  ++version_;
  if ((before == all) != (after == all)) {
    idle_.set(node, after == all);
    idle_count_ += sign;
  }
  const bool was_listed = before > 0 && before < all;
  const bool is_listed = after > 0 && after < all;
  if (is_listed && !was_listed) {
    positions_[node] = static_cast<uint32_t>(partly_used_.size());
    partly_used_.push_back(node);
  } else if (was_listed && !is_listed) {
    positions_[partly_used_.back()] = positions_[node];
    partly_used_[positions_[node]] = partly_used_.back();
    partly_used_.pop_back();
  }
}

}  // namespace tercel
