#include "sim/engine/node_pool.h"

namespace tercel {

NodePool::NodePool(const Platform& platform)
    : idle_(platform.all_nodes()), idle_count_(idle_.count()), asleep_(idle_count_) {
  for (NodeId node = 0; node < platform.node_count(); ++node) capacity_.push_back(platform.type_of(node).capacity);
  free_ = capacity_;
  for (std::vector<NodeSet>& levels : with_free_) levels.assign(32, NodeSet(size()));
}

void NodePool::find_holders(const Shape& shape, NodeSet& holders) const {
  holders.assign_common(idle_, shape.eligible);
  if (!shape.whole_nodes) any_partly_used(shape, shape.per_node, [&](NodeId node) { return holders.set(node), false; });
}

void NodePool::find_holders_of_units(const Shape& shape, NodeSet& holders) const {
  holders.assign_common(idle_, shape.eligible);
  any_partly_used(shape, shape.split.unit, [&](NodeId node) { return holders.set(node), false; });
}

bool NodePool::is_kept_from(const Shape& shape, NodeId node) const {
  const auto [first, end] = users_.equal_range(node);
  return std::any_of(first, end,
                     [&](const auto& entry) { return shape.excludes(entry.second.first, entry.second.second); });
}

[[gnu::noinline]] void NodePool::note_user(const Shape& shape, NodeId node, int sign) {
  const decltype(users_)::value_type entry(node, {shape.user, shape.keeps_others_out});
  if (sign < 0) {
    users_.insert(entry);
  } else {
    users_.erase(std::find(users_.lower_bound(node), users_.end(), entry));
  }
}

void NodePool::change(const Shape& shape, NodeId node, const Resources& amount, int sign) {
  if (shape.user != kNoName) note_user(shape, node, sign);
  // Every job holds a core, so cores alone tell a node's state.
  const int all = capacity_[node][kCores];
  const auto levels = [&] {
    std::array<int, kIndexed> count{};
    if (free_[node][kCores] == 0 || free_[node][kCores] == all) return count;
    for (int resource = 0; resource < kIndexed; ++resource)
      count[resource] = level_of(resource, free_[node][resource]) + 1;
    return count;
  };
  const auto before = levels();
  const bool was_idle = free_[node][kCores] == all;
  if (sign > 0) {
    free_[node] += amount;
  } else {
    free_[node] -= amount;
  }
  ++version_;
  if (was_idle != (free_[node][kCores] == all)) {
    idle_.set(node, !was_idle);
    idle_count_ += sign;
  }
  const auto after = levels();
  for (int resource = 0; resource < kIndexed; ++resource) {
    const auto [low, high] = std::minmax(before[resource], after[resource]);
    for (int level = low; level < high; ++level) with_free_[resource][level].set(node, high == after[resource]);
  }
}

}  // namespace tercel
