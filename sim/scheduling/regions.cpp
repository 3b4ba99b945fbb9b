#include "sim/scheduling/regions.h"

#include <utility>

namespace tercel {

Regions::Regions(const std::vector<Shape>& shapes) : shapes_(shapes) {
  std::vector<NodeSet> regions;
  for (const Shape& shape : shapes) {
    NodeSet merged = shape.eligible;
    std::erase_if(regions,
                  [&](const NodeSet& region) { return region.intersects(shape.eligible) && (merged |= region, true); });
    regions.push_back(std::move(merged));
  }
  changes_.resize(regions.size());
  known_.reserve(shapes.size());
  for (const Shape& shape : shapes) {
    const auto is_its = [&](const NodeSet& region) { return region.intersects(shape.eligible); };
    known_.push_back({static_cast<uint32_t>(std::ranges::find_if(regions, is_its) - regions.begin())});
  }
}

const NodeSet& Regions::holders(const NodePool& pool, ShapeId shape) {
  Known& known = known_[shape];
  const uint64_t changes = changes_[known.region].all;
  if (std::exchange(known.listed_at, changes) != changes) pool.find_holders(shapes_[shape], known.holders);
  return known.holders;
}

}  // namespace tercel
