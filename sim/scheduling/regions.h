#pragma once

#include <vector>

#include "sim/engine/scheduler.h"

namespace tercel {

/// Sorts shapes into regions, between which no chain of common nodes runs, and remembers which nodes can hold each
/// shape. An answer costs what `NodePool`'s does after a change in the shape's own region, and otherwise O(1).
class Regions {
 public:
  explicit Regions(const std::vector<Shape>& shapes);

  [[nodiscard]] size_t size() const { return changes_.size(); }
  [[nodiscard]] uint32_t of(ShapeId shape) const { return known_[shape].region; }

  /// It must hear of every start and release.
  void note_start(ShapeId shape) { ++changes_[of(shape)].all; }
  void note_release(ShapeId shape) {
    Changes& changes = changes_[of(shape)];
    changes.last_release = ++changes.all;
  }

  bool fits(const NodePool& pool, ShapeId shape) {
    Known& known = known_[shape];
    const Changes& changes = changes_[known.region];
    // A start cannot make a shape fit.
    if (known.tried_at < (known.fits ? changes.all : changes.last_release)) {
      known.fits = pool.fits(shapes_[shape]);
      known.tried_at = changes.all;
    }
    return known.fits;
  }
  const NodeSet& holders(const NodePool& pool, ShapeId shape);

 private:
  /// A count, and what it was at the last release.
  struct Changes {
    uint64_t all = 1;
    uint64_t last_release = 1;
  };
  struct Known {
    uint32_t region = 0;
    bool fits = false;
    uint64_t tried_at = 0;
    uint64_t listed_at = 0;
    NodeSet holders;
  };

  const std::vector<Shape>& shapes_;
  /// By shape.
  std::vector<Known> known_;
  /// By region.
  std::vector<Changes> changes_;
};

}  // namespace tercel
