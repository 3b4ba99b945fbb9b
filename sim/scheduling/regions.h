#pragma once

#include <vector>

#include "sim/engine/requests.h"

namespace tercel {

/// Shapes are of different regions if no chain of common nodes runs between them, so their plans cannot meet.
class Regions {
 public:
  explicit Regions(const std::vector<Shape>& shapes) {
    for (const Shape& shape : shapes) {
      const auto meets_it = [&](const NodeSet& region) { return region.intersects(shape.eligible); };
      auto region = std::ranges::find_if(nodes_, meets_it);
      if (region == nodes_.end()) region = nodes_.insert(region, shape.eligible);
      *region |= shape.eligible;
      nodes_.erase(std::remove_if(region + 1, nodes_.end(),
                                  [&](const NodeSet& other) { return meets_it(other) && (*region |= other, true); }),
                   nodes_.end());
    }
    for (uint32_t region = 0; region < size(); ++region) {
      nodes_[region].for_each([&](NodeId node) {
        by_node_.resize(std::max<size_t>(by_node_.size(), node + 1));
        by_node_[node] = region;
      });
    }
  }

  [[nodiscard]] size_t size() const { return nodes_.size(); }
  [[nodiscard]] uint32_t of(const Shape& shape) const { return by_node_[shape.eligible.first()]; }

 private:
  std::vector<NodeSet> nodes_;
  std::vector<uint32_t> by_node_;
};

}  // namespace tercel
