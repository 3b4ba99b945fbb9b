#pragma once

#include "sim/accounting/usage.h"
#include "sim/accounting/window.h"
#include "sim/engine/observer.h"

namespace tercel {

/// Jobs that share a node may each hold most of a different resource, so their shares can add up to more than the node.
/// This finds by how much, so that utilisation counts no node twice.
class OverlapMeter : public Observer {
 public:
  OverlapMeter(const Platform& platform, const Requests& requests, Window window)
      : platform_(platform),
        requests_(requests),
        window_(window),
        nodes_(platform.node_count()),
        shares_(requests.shapes.size()) {}

  void on_start(const Attempt& attempt) override { change(attempt, attempt.start, 1); }
  void on_end(const Attempt& attempt, Time now, Ending /*ending*/) override { change(attempt, now, -1); }

  /// In node-hours.
  [[nodiscard]] double hours() const { return hours_; }

 private:
  struct Node {
    double shares = 0;
    Time since;
  };
  /// A shape's, on each node of the type that it was last on.
  struct Share {
    int node_type = -1;
    double share = 0;
  };

  double share_of(ShapeId id, NodeId node) {
    Share& known = shares_[id];
    if (std::exchange(known.node_type, platform_.node_type_indices[node]) != platform_.node_type_indices[node]) {
      const Shape& shape = requests_.shapes[id];
      known.share =
          node_share(platform_, usage_of(platform_, shape, std::vector(shape.nodes, node)).parts[0]) / shape.nodes;
    }
    return known.share;
  }

  void change(const Attempt& attempt, Time now, int sign) {
    const ShapeId shape = requests_.options[attempt.option].shape;
    if (requests_.shapes[shape].whole_nodes && attempt.parts.empty()) return;
    for (size_t i = 0; i < attempt.nodes.size(); ++i) {
      const NodeId id = attempt.nodes[i];
      Node& node = nodes_[id];
      if (node.shares > 1) hours_ += (node.shares - 1) * in_hours(window_.part_of(node.since, now - node.since));
      node.shares += sign * (attempt.parts.empty()
                                 ? share_of(shape, id)
                                 : largest_share(totals_of(attempt.parts[i], 1), platform_.type_of(id).capacity));
      node.since = std::max(now, Time());
    }
  }

  const Platform& platform_;
  const Requests& requests_;
  Window window_;
  std::vector<Node> nodes_;
  std::vector<Share> shares_;
  double hours_ = 0;
};

}  // namespace tercel
