#pragma once

#include <vector>

#include "sim/scheduling/conservative/outlook.h"
#include "sim/scheduling/position_tree.h"
#include "sim/scheduling/releases.h"
#include "sim/scheduling/size_classes.h"

namespace tercel {

/// The outlook for any nodes: what is free on each, as a step function.
/// A node's steps are made only when a search comes to it, and a search comes to nodes in order of their release. So a
/// search is O(log m) for each of the m nodes that it tries, and the first after a reset is also linear in the busy
/// nodes.
class Timeline final : public Outlook {
 public:
  void note_start(const Cluster& cluster, const Attempt& attempt) override { releases_.note_start(cluster, attempt); }
  void note_extension(const Cluster& cluster, const Attempt& attempt) override;
  void note_release(const Attempt& attempt) override { releases_.note_release(attempt); }
  void reset(const Cluster& cluster) override;

  const Slot& earliest_fit(const Shape& shape, Duration length) override;
  void find_holders_now(const Shape& shape, Duration length, NodeSet& holders) override;
  Duration longest_fit_now(const Shape& shape) override;
  Duration longest_room(const Shape& shape, const NodeSet& nodes, Time from, Time before) override;

  void reserve(const Shape& shape, std::span<const NodeId> nodes, Time start, Duration length) override;
  void reserve_to_start(const Shape& shape, std::span<const NodeId> nodes, Duration length) override {
    reserve(shape, nodes, now_, length);
  }

  /// Undoes a `reserve`. Later searches start afresh.
  void release(const Shape& shape, std::span<const NodeId> nodes, Time start, Duration length);
  [[nodiscard]] bool has_room(const Shape& shape, std::span<const NodeId> nodes, Time start, Duration length);

 private:
  struct Step {
    Time from;
    Resources free;
  };
  struct Node {
    std::vector<Step> steps;
    /// The reset after which the steps were made, and after which it was first reserved.
    uint64_t made_in = 0;
    uint64_t reserved_in = 0;
  };
  /// A node, and a time before which it is known to be of no use.
  struct Bound {
    Time time;
    NodeId node = 0;
    /// Heaps have their greatest first.
    bool operator<(const Bound& other) const { return time != other.time ? time > other.time : node > other.node; }
  };
  /// The bounds for one need. A reservation never makes a bound wrong, and a bound also holds for jobs of the same
  /// class that need more.
  struct Bounds {
    Need need;
    uint64_t used_in = 0;
    std::vector<Bound> heap;
    /// The eligible nodes that were not in it at first. Those in `rest` have yet to enter.
    NodeSet outside;
    std::span<const Releases::Order::value_type> rest;

    void add(Time time, NodeId node) {
      heap.push_back({time, node});
      std::push_heap(heap.begin(), heap.end());
    }
  };
  /// Its first `count` hold until `searches_` changes. The rest keep their memory.
  struct ClassBounds {
    std::vector<Bounds> by_need;
    size_t count = 0;
    uint64_t made_in = 0;
  };

  [[nodiscard]] Time end_of(const Attempt& attempt) const { return std::max(attempt.expected_end, now_ + Duration(1)); }
  std::vector<Step>& steps_of(NodeId id);
  Time first_room(NodeId node, const Shape& shape, Time from, Duration length);
  /// The same by its steps alone, whether or not it is open.
  Time first_free(NodeId node, const Shape& shape, Time from, Duration length);
  /// Requires that it has room now.
  Time end_of_room(NodeId node, const Shape& shape);
  /// The index of the step that begins at `time`, which is added if need be.
  static size_t step_at(std::vector<Step>& steps, Time time);
  Bounds& bounds_for(const Shape& shape, Duration length);
  /// Lets in the nodes that may be better than the heap's best.
  void feed(Bounds& bounds) const;
  Bound take_best(Bounds& bounds) const;

  const Cluster* cluster_ = nullptr;
  const NodePool* pool_ = nullptr;
  Time now_;
  /// From then on every node is free.
  Time last_step_;
  uint64_t resets_ = 0;
  std::vector<Node> nodes_;
  Releases releases_;
  SizeClasses classes_;
  /// Those reserved from now. The jobs that start on them may be in no search's `rest`.
  std::vector<NodeId> taken_now_;
  /// By class.
  std::vector<ClassBounds> bounds_;
  uint64_t searches_ = 0;
  uint64_t uses_ = 0;
  Slot slot_;
  NodeSet holders_;
  std::vector<Bound> best_;
  std::vector<Time> room_ends_;
};

}  // namespace tercel
