#pragma once

#include <vector>

#include "sim/engine/scheduler.h"

namespace tercel {

/// What will be free over future time, by the running jobs' estimates and the reservations made since a `reset`.
/// Conservative backfilling plans on it.
class Outlook {
 public:
  struct Slot {
    Time start;
    std::vector<NodeId> nodes;
  };

  virtual ~Outlook() = default;

  /// It must hear of every attempt on its nodes.
  virtual void note_start(const Cluster& cluster, const Attempt& attempt) = 0;
  virtual void note_extension(const Cluster& cluster, const Attempt& attempt) = 0;
  virtual void note_release(const Attempt& attempt) = 0;

  /// Starts afresh from the running jobs, in O(1). One that has overrun is expected to end at any moment.
  virtual void reset(const Cluster& cluster) = 0;

  /// The first time at which the shape fits for `length`, on the lowest-numbered nodes that have room then.
  /// It is kNever if closed nodes leave none.
  virtual const Slot& earliest_fit(const Shape& shape, Duration length) = 0;
  /// Sets `holders` to the nodes that have room for the shape from now for `length`.
  virtual void find_holders_now(const Shape& shape, Duration length, NodeSet& holders) = 0;
  /// The greatest length for which the shape fits from now; zero if it does not fit.
  virtual Duration longest_fit_now(const Shape& shape) = 0;
  /// The greatest length for which any of `nodes` has room for the shape from some time in [from, before); kForever if
  /// that room never ends. Requires that `from` is not in the past.
  virtual Duration longest_room(const Shape& shape, const NodeSet& nodes, Time from, Time before) = 0;

  /// Requires that each node has room throughout.
  virtual void reserve(const Shape& shape, std::span<const NodeId> nodes, Time start, Duration length) = 0;
  /// The same from now, for a job that starts before the next search.
  virtual void reserve_to_start(const Shape& shape, std::span<const NodeId> nodes, Duration length) = 0;
};

}  // namespace tercel
