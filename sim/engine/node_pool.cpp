#include "sim/engine/node_pool.h"

namespace tercel {

NodePool::NodePool(const Platform& platform)
    : idle_(platform.all_nodes()), idle_count_(idle_.count()), positions_(idle_count_), asleep_(idle_count_) {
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

void NodePool::find_holders_of_units(const Shape& shape, NodeSet& holders) const {
  holders.assign_common(idle_, shape.eligible);
  for (const NodeId node : partly_used_) {
    if (shape.eligible.contains(node) && free_[node].covers(shape.split.unit) && admits(shape, node)) holders.set(node);
  }
}

bool NodePool::has_stranger(const Shape& shape, NodeId node) const {
  const auto [first, end] = tenants_.equal_range(node);
  return std::any_of(first, end, [&](const auto& entry) {
    const auto [user, keeps_others_out] = entry.second;
    return user != shape.user && (keeps_others_out || shape.keeps_others_out);
  });
}

[[gnu::noinline]] void NodePool::note_tenant(const Shape& shape, NodeId node, int sign) {
  const decltype(tenants_)::value_type entry(node, {shape.user, shape.keeps_others_out});
  sign < 0 ? tenants_.insert(entry) : tenants_.erase(std::find(tenants_.lower_bound(node), tenants_.end(), entry));
}

void NodePool::change(const Shape& shape, NodeId node, const Resources& amount, int sign) {
  if (shape.user != kNoName) note_tenant(shape, node, sign);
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
