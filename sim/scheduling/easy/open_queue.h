#pragma once

#include "sim/scheduling/queue.h"

namespace tercel {

/// The waiting options that no gate holds, by shape. A bucket that is found held is set aside until its latch may have
/// opened, so a pass costs in proportion to the waiting shapes, however many users wait for each.
class OpenQueue {
 public:
  explicit OpenQueue(Priority& priority) : queue_(priority) {}

  void add(const Cluster& cluster, JobId job);
  void remove(const Cluster& cluster, JobId job);
  void withdraw(const Cluster& cluster, JobId job);
  void forget_refusals() { queue_.forget_refusals(); }
  void note_release(const Cluster& cluster, const Attempt& attempt);

  /// Begins a pass as `Queue::find_fitting` does, but leaves out shapes whose options are all held.
  const std::vector<ShapeState*>& find_startable(const Cluster& cluster, Decisions& decisions, bool refusals_stand);
  [[nodiscard]] const std::vector<ShapeState*>& waiting_shapes() const { return queue_.waiting_shapes(); }

  /// No option of the shape that is open comes before this. None if none is open. It is O(1).
  [[nodiscard]] const std::optional<Place>& bound_of(const ShapeState& shape) const { return shapes_[shape.id].first; }
  /// The first open option that is at most `longest`. It is O(log n) for each bucket that begins before that option and
  /// has one as short.
  std::optional<Place> first_of(const Cluster& cluster, const ShapeState& shape, Duration longest = kForever);
  /// The same among the shortest.
  std::optional<Place> shortest_of(const Cluster& cluster, const ShapeState& shape, Duration longest);

 private:
  /// How a bucket is listed.
  struct Front {
    enum class State { kAbsent, kListed, kSetAside };
    State state = State::kAbsent;
    Place place;
    Duration shortest{};
  };
  struct Fronts {
    /// The first place of each listed bucket, with the shortest length in it.
    PlaceTree tree;
    std::optional<Place> first;
  };

  void relist_homes(const Cluster& cluster, JobId job);
  void relist(const Bucket& bucket);
  void unlist(const Bucket& bucket);
  /// False if no gate holds it.
  bool set_aside(const Cluster& cluster, const Bucket& bucket);

  Queue queue_;
  /// By bucket, and by shape.
  std::vector<Front> fronts_;
  std::vector<Fronts> shapes_;
  /// By gate, then latch.
  std::vector<std::vector<std::vector<const Bucket*>>> set_aside_;
  uint64_t gate_openings_ = 0;
  /// Those whose latch may have opened since the last pass.
  std::vector<const Bucket*> unlatched_;
  std::vector<uint32_t> latches_;
  std::vector<ShapeState*> startable_;
};

}  // namespace tercel
