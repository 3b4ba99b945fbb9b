#pragma once

#include <vector>

#include "sim/projection/sizing.h"

namespace tercel {

/// The names in a job's `NodeList`. A list that cannot be read is an InputError that names the job.
std::vector<std::string> recorded_hosts(const Trace& trace, const Job& job);

/// The nodes of a job's `NodeList`, sorted; none unless the platform knows them all.
std::vector<NodeId> recorded_nodes(const Trace& trace, const Job& job, const Platform& platform);

/// Those, or else the first that could hold the shape, which repeat if they are too few.
std::vector<NodeId> likely_nodes(const Trace& trace, const Job& job, const Platform& platform, const Shape& shape);

/// Names the node type that each job ran on, where its `NodeList` or else its typed GRES tells.
/// The rest are left to their partition.
void locate_jobs(Trace& trace, const Platform& recorded_on);

/// Draws a node type for each of the rest that could have run on unlike hardware, in proportion to capacity. Their
/// work then comes to as much as those nodes did. Returns how many there were.
size_t draw_locations(Trace& trace, const Platform& recorded_on, uint64_t seed);

/// What jobs held on the platform that they were recorded on.
class RecordedShapes {
 public:
  RecordedShapes(const Trace& trace, const Platform& recorded_on);

  [[nodiscard]] OrObstacle<Shape> of(const Ask& ask) const;

 private:
  const Trace& trace_;
  const Platform& recorded_on_;
  std::vector<Sizer> sizers_;
};

}  // namespace tercel
