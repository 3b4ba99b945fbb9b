#pragma once

#include <optional>
#include <set>
#include <vector>

#include <span>
#include "platforms/platform.h"
#include "sim/engine/requests.h"

namespace tercel {

/// When nodes are closed to jobs. Schedulers foresee reservations and the nodes' own dates. They do not foresee outages
/// and failures, so a node that is down counts as closed for ever. Each query takes time in proportion to the
/// reservations that overlap its period or ended shortly before it.
class Availability {
 public:
  Availability(const Platform& platform, const Requests& requests, uint64_t seed);

  /// No node is ever closed.
  [[nodiscard]] bool is_constant() const { return is_constant_; }

  /// Takes out of `nodes` those that a job of this shape may not hold from `from` for `length`.
  void close(const Shape& shape, Time from, Duration length, NodeSet& nodes) const {
    if (!is_constant_) close_some(shape, from, length, nodes);
  }
  /// The first time from `from` at which it may hold the node for that long; kNever if there is none.
  [[nodiscard]] Time first_open(const Shape& shape, NodeId node, Time from, Duration length) const;
  /// Until when it may hold the node from `from` on. That is `from` itself if the node is closed to it then.
  [[nodiscard]] Time open_until(const Shape& shape, NodeId node, Time from) const;
  /// The index of a reservation that closes any of `nodes` to it, if one does.
  [[nodiscard]] std::optional<int> reservation_on(const Shape& shape, Time from, Duration length,
                                                  const NodeSet& nodes) const;
  /// The first time after `after` at which something foreseen begins or ends.
  [[nodiscard]] Time next_edge(Time after) const;
  /// By this time, a job that has waited on an idle machine from `since` has seen every opening that the reservations
  /// will ever leave, so searches stop there.
  [[nodiscard]] Time search_horizon(Time since) const { return std::max(since, last_edge_) + 2 * longest_cycle_; }

  // Only the engine calls these.

  /// When a node next goes down or comes back.
  [[nodiscard]] Time next_change() const { return changes_.empty() ? kNever : changes_.begin()->time; }
  /// Makes the changes that are due, and returns the nodes that have failed.
  std::vector<NodeId> advance(Time now);

 private:
  static constexpr int kNobody = -2;
  struct Booking {
    Time start;
    Duration length;
    Duration every;
    NodeSet nodes;
    /// The reservation's index in the platform, and the `Shape::reservation` of the jobs that may run in it.
    int index = kNobody;
    int serves = kNobody;

    /// The start of its first occurrence that ends after `after`.
    [[nodiscard]] Time begin(Time after) const;
  };
  struct Change {
    enum class Kind { kFailure, kOutage, kRepair, kReturn };
    Time time;
    NodeId node;
    Kind kind;

    auto operator<=>(const Change&) const = default;  // NOLINT(modernize-use-nullptr): a false alarm
  };

  void book(Booking booking);
  void close_some(const Shape& shape, Time from, Duration length, NodeSet& nodes) const;
  /// Those that may begin before `end`.
  [[nodiscard]] std::span<const Booking> bookings_before(Time end) const;
  /// The first time from `from` at which the node is in the shape's own reservation.
  [[nodiscard]] Time first_own(const Shape& shape, NodeId node, Time from) const;
  void draw_failure(NodeId node, Time after);

  bool is_constant_;
  /// In order of start.
  std::vector<Booking> bookings_;
  Time last_edge_;
  Duration longest_cycle_{};
  const Failures& failures_;
  /// Failures stop some time after the last submission, so that a job longer than its nodes' lives still ends.
  Time last_failure_;
  uint64_t seed_;
  std::multiset<Change> changes_;
  /// By node: in how many outages and failures it is.
  std::vector<int> times_down_;
  NodeSet down_;
  mutable NodeSet own_;
};

}  // namespace tercel
