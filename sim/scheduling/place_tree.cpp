#include "sim/scheduling/place_tree.h"

namespace tercel {

void PlaceTree::insert(Place place, Duration length) {
  if (unused_.empty()) {
    unused_.push_back(static_cast<Index>(nodes_.size()));
    nodes_.emplace_back();
  }
  const Index node = unused_.back();
  unused_.pop_back();
  nodes_[node] = {place, length, length};
  root_ = with(root_, node);
}

void PlaceTree::erase(Place place) { root_ = without(root_, place); }

std::optional<Place> PlaceTree::find(Index tree, Place after, Duration longest) const {
  for (; tree != kNone && nodes_[tree].shortest <= longest; tree = nodes_[tree].right) {
    const Node& node = nodes_[tree];
    if (!(after < node.place)) continue;
    if (const auto found = find(node.left, after, longest)) return found;
    if (node.length <= longest) return node.place;
  }
  return std::nullopt;
}

bool PlaceTree::is_above(Index a, Index b) const {
  // A scrambled option number stands in for the treap's random priority.
  const auto height = [&](Index node) {
    const uint64_t bits = (nodes_[node].place.option + uint64_t{1}) * 0x9E3779B97F4A7C15;
    return (bits ^ (bits >> 32)) * 0xD6E8FEB86659FD93;
  };
  return height(a) > height(b);
}

PlaceTree::Index PlaceTree::refresh(Index tree) {
  Node& node = nodes_[tree];
  node.shortest = node.length;
  if (node.left != kNone) node.shortest = std::min(node.shortest, nodes_[node.left].shortest);
  if (node.right != kNone) node.shortest = std::min(node.shortest, nodes_[node.right].shortest);
  return tree;
}

std::pair<PlaceTree::Index, PlaceTree::Index> PlaceTree::split(Index tree, Place at) {
  if (tree == kNone) return {kNone, kNone};
  if (nodes_[tree].place < at) {
    const auto [before, after] = split(nodes_[tree].right, at);
    nodes_[tree].right = before;
    return {refresh(tree), after};
  }
  const auto [before, after] = split(nodes_[tree].left, at);
  nodes_[tree].left = after;
  return {before, refresh(tree)};
}

PlaceTree::Index PlaceTree::join(Index left, Index right) {
  if (left == kNone || right == kNone) return left == kNone ? right : left;
  if (is_above(left, right)) {
    nodes_[left].right = join(nodes_[left].right, right);
    return refresh(left);
  }
  nodes_[right].left = join(left, nodes_[right].left);
  return refresh(right);
}

PlaceTree::Index PlaceTree::with(Index tree, Index node) {
  if (tree == kNone || is_above(node, tree)) {
    std::tie(nodes_[node].left, nodes_[node].right) = split(tree, nodes_[node].place);
    return refresh(node);
  }
  Index& child = nodes_[node].place < nodes_[tree].place ? nodes_[tree].left : nodes_[tree].right;
  child = with(child, node);
  return refresh(tree);
}

PlaceTree::Index PlaceTree::without(Index tree, Place place) {
  Node& node = nodes_[tree];
  if (node.place == place) {
    unused_.push_back(tree);
    return join(node.left, node.right);
  }
  Index& child = place < node.place ? node.left : node.right;
  child = without(child, place);
  return refresh(tree);
}

}  // namespace tercel
