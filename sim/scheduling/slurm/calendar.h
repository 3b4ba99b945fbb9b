#pragma once

#include <set>
#include <vector>

#include "sim/engine/scheduler.h"

namespace tercel {

/// When nodes are closed to jobs: in advance reservations, which are foreseen, and after failures, which are not.
class Calendar {
 public:
  Calendar(const Platform& platform, const Requests& requests, uint64_t seed);

  /// Takes out of `nodes` those that a job of this shape may not hold from `from` for `length`.
  void close(const Shape& shape, Time from, Duration length, NodeSet& nodes) const {
    if (!is_empty_) close_some(shape, from, length, nodes);
  }
  /// What closes any of `nodes` to it, if anything does.
  [[nodiscard]] std::optional<Hindrance> hindrance_to(const Shape& shape, Time from, Duration length,
                                                      const NodeSet& nodes) const;
  /// The first time after `after` at which a reservation begins or ends.
  [[nodiscard]] Time next_edge(Time after) const;
  /// A job that waits on an idle machine from `since` until then has seen all that the reservations will offer.
  [[nodiscard]] Time end_of_hope(Time since) const;

  /// Fails and repairs what is due, and stops the jobs that this costs. True if anything was due.
  bool update(const Cluster& cluster, Decisions& decisions);
  [[nodiscard]] Time next_failure_or_repair() const { return changes_.empty() ? kNever : changes_.begin()->first; }

 private:
  struct Booking {
    const AdvanceReservation* reservation;
    Time start;
    /// When it begins for the first time that it ends after `after`.
    [[nodiscard]] Time begin(Time after) const;
  };
  [[nodiscard]] bool closes(size_t booking, const Shape& shape, Time from, Duration length) const;
  void close_some(const Shape& shape, Time from, Duration length, NodeSet& nodes) const;
  void draw_failure(NodeId node, Time after);

  std::vector<Booking> bookings_;
  const Failures& failures_;
  bool is_empty_;
  /// Failures stop some time after the last submission, so that a job longer than its nodes' lives still ends.
  Time last_failure_;
  uint64_t seed_;
  NodeSet down_;
  /// Each node's next.
  std::set<std::pair<Time, NodeId>> changes_;
};

}  // namespace tercel
