#pragma once

#include <boost/container_hash/hash.hpp>
#include <memory>
#include <unordered_map>
#include <vector>

#include "sim/engine/scheduler.h"
#include "sim/scheduling/place_tree.h"
#include "sim/scheduling/priority.h"

namespace tercel {

struct Bucket;

/// What the buckets of one shape have in common. Under limits each user has one.
struct ShapeState {
  const Shape* shape = nullptr;
  ShapeId id = 0;
  /// It did not fit when last tried, and nothing has been freed that could change that.
  bool lacks_nodes = false;
  /// The version of the nodes in which it last fitted.
  uint64_t fitted_in = 0;
  /// The occupied ones.
  std::vector<Bucket*> buckets;
  /// Its index among the shapes that have any.
  size_t position = 0;

  bool fits(const NodePool& nodes) {
    if (lacks_nodes || fitted_in == nodes.version()) return !lacks_nodes;
    lacks_nodes = !nodes.fits(*shape);
    fitted_in = lacks_nodes ? 0 : nodes.version();
    return !lacks_nodes;
  }
};

/// Waiting options that differ only in their length and place: if one lacks nodes or is held by a gate, all do.
struct Bucket {
  const Shape* shape = nullptr;
  ShapeState* state = nullptr;
  /// From 0, in order of first use.
  size_t number = 0;
  PlaceTree places;
  /// Valid unless it is empty.
  Place first;
  /// Its index among the queue's occupied buckets, and among its shape's.
  size_t position = 0;
  size_t position_in_shape = 0;
};

/// The waiting jobs. A pass costs in proportion to the waiting shapes and the buckets of those that fit, however many
/// jobs they hold.
class Queue {
 public:
  explicit Queue(Priority& priority) : priority_(priority) {}

  void add(const Cluster& cluster, JobId job);
  void remove(const Cluster& cluster, JobId job);
  void withdraw(const Cluster& cluster, JobId job) {
    remove(cluster, job);
    has_only_lengthened_ = false;
  }
  /// Whatever the last pass refused must be tried again.
  void forget_refusals() { has_only_lengthened_ = false; }
  void note_release(const Attempt& attempt);

  /// Begins a pass, and returns the shapes that fit now. If the scheduler's `refusals_stand`, and one job joining the
  /// back is all that has happened, only its shape is tried.
  const std::vector<ShapeState*>& find_fitting(const Cluster& cluster, bool refusals_stand);
  /// Before a pass goes by places. True if they have changed.
  bool rank_if_stale(const Cluster& cluster);
  /// Does both, and returns the shapes that fit now and have a bucket that no gate holds.
  const std::vector<ShapeState*>& find_startable(const Cluster& cluster);
  /// The same test for one bucket, during a pass.
  static bool can_start(const Cluster& cluster, const Bucket& bucket) {
    return !bucket.places.empty() && bucket.state->fits(cluster.nodes) && !cluster.objection(bucket.first.option);
  }

  /// In a pass that finds a startable bucket: if it is passed over, a change of priorities may yet let it start.
  void wake_for_new_ranks(Decisions& decisions) const {
    if (ranks_hold_until_ != kNever) decisions.wake_at(ranks_hold_until_);
  }
  [[nodiscard]] bool holds(OptionId option) const { return ranks_[option] != kAbsent; }

  /// Where it waits, or last did.
  [[nodiscard]] const Bucket& home_of(OptionId option) const { return *buckets_[homes_[option]]; }

  /// In no particular order.
  [[nodiscard]] const std::vector<ShapeState*>& waiting_shapes() const { return waiting_shapes_; }
  [[nodiscard]] const std::vector<Bucket*>& occupied() const { return occupied_; }

 private:
  Bucket& bucket_of(const Cluster& cluster, OptionId option);

  void occupy(Bucket& bucket, ShapeState& state);
  void vacate(Bucket& bucket);
  [[nodiscard]] bool are_ranks_stale(Time now) const { return now >= ranks_hold_until_ || priority_.drifts(); }

  Priority& priority_;
  /// By option, as it was placed; kAbsent unless it waits.
  static constexpr int64_t kAbsent = INT64_MAX;
  std::vector<int64_t> ranks_;
  Time ranks_hold_until_;
  uint64_t gate_openings_ = 0;
  std::vector<std::unique_ptr<Bucket>> buckets_;
  /// For each gate, numbers the pairs of a bucket number so far and that gate's group.
  using Key = std::pair<size_t, uint64_t>;
  std::vector<std::unordered_map<Key, size_t, boost::hash<Key>>> numbers_;
  /// By option, while it waits: its bucket's number.
  std::vector<uint32_t> homes_;
  /// By shape.
  std::vector<ShapeState> states_;
  std::vector<ShapeState*> waiting_shapes_;
  std::vector<Bucket*> occupied_;
  std::vector<ShapeState*> fitting_;
  /// Since the last pass.
  std::vector<NodeId> released_;
  std::vector<Bucket*> joined_;
  bool has_only_lengthened_ = true;
  Place last_;
};

}  // namespace tercel
