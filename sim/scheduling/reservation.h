#pragma once

#include <vector>

#include "sim/engine/scheduler.h"

namespace tercel {

/// EASY's promise to the head of the queue: by the shadow time, enough nodes will each have room for it.
/// It names no nodes, so later jobs may take any that leave enough others.
class Reservation {
 public:
  /// Finds the shadow time, in time proportional to the jobs that are expected to end by then.
  /// It counts only the nodes that are open to the head from now for `length`.
  void make(const Cluster& cluster, const Shape& head, Duration length);

  [[nodiscard]] Time shadow() const { return shadow_; }
  /// How many more nodes will have room than the head needs.
  [[nodiscard]] int spare() const { return spare_; }
  [[nodiscard]] const Shape& head() const { return *head_; }

  /// Moves from `nodes` to `contested` those on which `shape` would take the head's room if it stayed past the shadow
  /// time.
  void split_off_contested(const NodePool& pool, const Shape& shape, NodeSet& nodes, NodeSet& contested) const;

  /// These keep the promise up to date, far more cheaply than making it again: with a job that is
  /// about to start, with one that has ended, and then with the earlier shadow time that ends may allow.
  void admit(const NodePool& pool, const Shape& shape, std::span<const NodeId> nodes, Time expected_end);
  void note_release(const Cluster& cluster, const Attempt& attempt);
  void bring_forward(const Cluster& cluster);

 private:
  /// Counts what a job holds as free at the shadow time, or stops doing so.
  void expect_back(const NodePool& pool, const RunningJob& job, bool is_expected);
  [[nodiscard]] bool excludes_head(const Shape& shape) const {
    return head_->excludes(shape.user, shape.keeps_others_out);
  }
  void set_room(NodeId node, const Resources& free_at_shadow, const NodePool& pool);
  Resources& returning_to(NodeId node);

  const Shape* head_ = nullptr;
  Time shadow_;
  int spare_ = 0;
  bool may_come_sooner_ = false;
  /// By node: what is held now, but will be free at the shadow time.
  std::vector<Resources> returning_;
  /// By node: how many jobs that may not share it with the head will still be there at the shadow time. It is empty
  /// unless the head's shape has a user.
  std::vector<int> other_users_;
  std::vector<NodeId> touched_;
  NodeSet usable_;
  NodeSet holders_;
};

}  // namespace tercel
