#pragma once

#include <span>
#include <vector>

#include <map>
#include "sim/engine/requests.h"

namespace tercel {

/// What is free on each node now. The partly used nodes are indexed by their free cores, memory and GPUs, so with m
/// nodes `fits` and `find_holders` are O(m / 64), and look only at those that have at least half of what the shape
/// needs.
class NodePool {
 public:
  explicit NodePool(const Platform& platform);

  [[nodiscard]] size_t size() const { return free_.size(); }
  [[nodiscard]] const Resources& free(NodeId node) const { return free_[node]; }
  [[nodiscard]] const Resources& held(const Shape& shape, NodeId node) const { return shape.held_on(capacity_[node]); }
  [[nodiscard]] const Resources& held(const Attempt& attempt, const Shape& shape, NodeId node) const {
    return attempt.held_on(node, shape, capacity_[node]);
  }
  /// A counter that grows with every change, by which a cache can tell that it is stale.
  [[nodiscard]] uint64_t version() const { return version_; }
  /// False if no job at all could start.
  [[nodiscard]] bool has_free_cores() const { return idle_count_ > 0 || !with_free_[kCores][0].empty(); }

  [[nodiscard]] bool can_hold(const Shape& shape, NodeId node) const {
    return shape.eligible.contains(node) && free_[node].covers(held(shape, node)) && admits(shape, node);
  }
  /// False if the node is kept for another user, or the shape needs one that has no other.
  [[nodiscard]] bool admits(const Shape& shape, NodeId node) const {
    return shape.user == kNoName || !is_kept_from(shape, node);
  }
  [[nodiscard]] bool fits(const Shape& shape) const {
    int missing = shape.nodes - (idle_count_ > 0 ? idle_.count_common(shape.eligible, shape.nodes) : 0);
    if (missing <= 0 || shape.whole_nodes) return missing <= 0;
    return any_partly_used(shape, shape.per_node, [&](NodeId /*node*/) { return --missing == 0; });
  }
  /// Sets `holders` to every node that can hold a part of `shape` now.
  void find_holders(const Shape& shape, NodeSet& holders) const;
  /// The same for one unit of its `split`.
  void find_holders_of_units(const Shape& shape, NodeSet& holders) const;

  /// Requires that the node admits the shape, and has that `amount` free.
  void take(const Shape& shape, NodeId node, const Resources& amount) { change(shape, node, amount, -1); }
  void release(const Shape& shape, NodeId node, const Resources& amount) { change(shape, node, amount, 1); }

  /// The nodes that are powered down. They are idle, and can be taken like any other.
  [[nodiscard]] const NodeSet& asleep() const { return asleep_; }
  void set_asleep(NodeId node, bool is_asleep) { asleep_.set(node, is_asleep); }

 private:
  static constexpr int kIndexed = kGpus + 1;
  /// How often the amount can be halved before it is too little to tell nodes apart by.
  static int level_of(int resource, int32_t amount) {
    constexpr std::array kLeastBits{1, 8, 13};
    return std::bit_width(static_cast<uint32_t>(amount) >> kLeastBits[resource]);
  }
  /// Calls `visit` on those that could hold `part` of the shape, until it returns true. True if it did.
  template <class Visit>
  bool any_partly_used(const Shape& shape, const Resources& part, Visit visit) const {
    const auto with = [&](int resource) -> const NodeSet& {
      return with_free_[resource][level_of(resource, part[resource])];
    };
    return with(kCores).any_of(
        [&](NodeId node) { return free_[node].covers(part) && admits(shape, node) && visit(node); }, shape.eligible,
        with(kMemory), with(kGpus));
  }
  [[nodiscard]] bool is_kept_from(const Shape& shape, NodeId node) const;
  void note_user(const Shape& shape, NodeId node, int sign);
  void change(const Shape& shape, NodeId node, const Resources& amount, int sign);

  std::vector<Resources> capacity_;
  std::vector<Resources> free_;
  NodeSet idle_;
  int idle_count_;
  uint64_t version_ = 1;
  /// By resource and level: the nodes with some cores free and some held that have at least so much of it free.
  std::array<std::vector<NodeSet>, kIndexed> with_free_;
  NodeSet asleep_;
  /// By node: the `user` and `keeps_others_out` of each running job whose shape has a user.
  std::multimap<NodeId, std::pair<NameId, bool>> users_;
};

}  // namespace tercel
