#pragma once

#include <map>
#include <vector>

#include "sim/engine/scheduler.h"

namespace tercel {

/// Numbers shapes from 0, so that those which differ only in memory, or in what no scheduler reads, share a number.
/// Jobs may each ask for their own amount of memory, but they come in few such classes.
class SizeClasses {
 public:
  /// What decides which nodes it may use, and how.
  static Shape family_of(const Shape& shape) {
    return {.whole_nodes = shape.whole_nodes,
            .eligible = shape.eligible,
            .reservation = shape.reservation,
            .split = shape.split,
            .user = shape.user,
            .keeps_others_out = shape.keeps_others_out};
  }
  static Shape without_memory(const Shape& shape) {
    Shape common = family_of(shape);
    std::tie(common.partition, common.qos, common.nodes) = std::tie(shape.partition, shape.qos, shape.nodes);
    if (!shape.whole_nodes) common.per_node = shape.per_node;
    common.per_node[kMemory] = 0;
    return common;
  }

  struct Size {
    uint32_t number = UINT32_MAX;
    /// On each node. It is 0 where the shape takes all the cores, as all the memory is then free too.
    int32_t memory = 0;
  };
  Size of(const Cluster& cluster, ShapeId id) {
    sizes_.resize(cluster.requests.shapes.size());
    if (sizes_[id].number != UINT32_MAX) return sizes_[id];
    const Shape& shape = cluster.requests.shapes[id];
    const bool may_share =
        !shape.whole_nodes && std::ranges::any_of(cluster.platform.node_types, [&](const NodeType& type) {
          return type.capacity[kCores] > shape.per_node[kCores] && type.has_node_in(shape.eligible);
        });
    return sizes_[id] = {numbers_.try_emplace(without_memory(shape), numbers_.size()).first->second,
                         may_share ? shape.per_node[kMemory] : 0};
  }

 private:
  /// By shape.
  std::vector<Size> sizes_;
  std::map<Shape, uint32_t> numbers_;
};

}  // namespace tercel
