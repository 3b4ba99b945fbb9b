#include "sim/scheduling/position_tree.h"

#include <utility>

namespace tercel {

void PositionTree::insert(const Entry& entry) {
  if (unused_ == kNone) {
    unused_ = static_cast<Index>(nodes_.size());
    nodes_.emplace_back();
  }
  const Index node = std::exchange(unused_, nodes_[unused_].left);
  nodes_[node] = {entry, entry.need};
  root_ = with(root_, node);
}

const PositionTree::Entry* PositionTree::next(const QueuePosition& after) const {
  const Entry* found = nullptr;
  for (Index tree = root_; tree != kNone;) {
    const Node& node = nodes_[tree];
    if (after < node.position) found = &node;
    tree = found == &node ? node.left : node.right;
  }
  return found;
}

bool PositionTree::is_above(Index a, Index b) const {
  // A scrambled option number stands in for the treap's random priority.
  const auto height = [&](Index node) {
    const uint64_t bits = (nodes_[node].position.option + uint64_t{1}) * 0x9E3779B97F4A7C15;
    return (bits ^ (bits >> 32)) * 0xD6E8FEB86659FD93;
  };
  return height(a) > height(b);
}

PositionTree::Index PositionTree::refresh(Index tree) {
  Node& node = nodes_[tree];
  node.least = node.need;
  if (node.left != kNone) node.least.lower_to(nodes_[node.left].least);
  if (node.right != kNone) node.least.lower_to(nodes_[node.right].least);
  return tree;
}

std::pair<PositionTree::Index, PositionTree::Index> PositionTree::split(Index tree, const QueuePosition& at) {
  if (tree == kNone) return {kNone, kNone};
  if (nodes_[tree].position < at) {
    const auto [before, after] = split(nodes_[tree].right, at);
    nodes_[tree].right = before;
    return {refresh(tree), after};
  }
  const auto [before, after] = split(nodes_[tree].left, at);
  nodes_[tree].left = after;
  return {before, refresh(tree)};
}

PositionTree::Index PositionTree::join(Index left, Index right) {
  if (left == kNone || right == kNone) return left == kNone ? right : left;
  if (is_above(left, right)) {
    nodes_[left].right = join(nodes_[left].right, right);
    return refresh(left);
  }
  nodes_[right].left = join(left, nodes_[right].left);
  return refresh(right);
}

PositionTree::Index PositionTree::with(Index tree, Index node) {
  if (tree == kNone || is_above(node, tree)) {
    std::tie(nodes_[node].left, nodes_[node].right) = split(tree, nodes_[node].position);
    return refresh(node);
  }
  Index& child = nodes_[node].position < nodes_[tree].position ? nodes_[tree].left : nodes_[tree].right;
  child = with(child, node);
  return refresh(tree);
}

PositionTree::Index PositionTree::without(Index tree, const QueuePosition& position) {
  Node& node = nodes_[tree];
  if (node.position == position) return join(std::exchange(node.left, std::exchange(unused_, tree)), node.right);
  Index& child = position < node.position ? node.left : node.right;
  child = without(child, position);
  return refresh(tree);
}

}  // namespace tercel
