#pragma once

#include <map>
#include <vector>

#include "sim/engine/scheduler.h"

namespace tercel {

/// What is free on each node over future time, as a step function. Conservative backfilling plans on it.
/// With m nodes, the first search for a shape and length is O(m); a repeat is O(log m) for each node it needs.
class Timeline {
 public:
  struct Slot {
    Time start;
    std::vector<NodeId> nodes;
  };

  /// Starts afresh from the running jobs. One that has overrun is expected to end at any moment.
  void reset(const Cluster& cluster);

  /// The first time at which the shape fits for `length`, on the lowest-numbered nodes that have room then.
  const Slot& earliest_fit(const Shape& shape, Duration length);

  /// Sets `holders` to the nodes that have room for the shape from now for `length`.
  void find_holders_now(const Shape& shape, Duration length, NodeSet& holders) const;
  /// The greatest length for which the shape fits from now; zero if it does not fit.
  [[nodiscard]] Duration longest_fit_now(const Shape& shape) const;

  /// Requires that each node has room throughout.
  void reserve(const Shape& shape, std::span<const NodeId> nodes, Time start, Duration length);

  /// Undoes a `reserve`. Later searches start afresh.
  void release(const Shape& shape, std::span<const NodeId> nodes, Time start, Duration length);
  [[nodiscard]] bool has_room(const Shape& shape, std::span<const NodeId> nodes, Time start, Duration length) const;

 private:
  struct Step {
    Time from;
    Resources free;
  };
  /// A heap of nodes, each with a time before which it is known to be of no use. Reserving never
  /// makes such a bound wrong, and it holds for longer jobs of the shape too.
  using Bounds = std::vector<std::pair<Time, NodeId>>;

  [[nodiscard]] Time first_room(NodeId node, const Shape& shape, Time from, Duration length) const;
  [[nodiscard]] Time end_of_room(NodeId node, const Shape& shape) const;
  /// The index of the step that begins at `time`, which is added if need be.
  static size_t step_at(std::vector<Step>& steps, Time time);
  Bounds& bounds_for(const Shape& shape, Duration length);

  const NodePool* pool_ = nullptr;
  Time now_;
  std::vector<std::vector<Step>> steps_;
  std::map<const Shape*, std::map<Duration, Bounds>> bounds_;
  Slot slot_;
  mutable NodeSet holders_;
  mutable std::vector<Time> room_ends_;
};

}  // namespace tercel
