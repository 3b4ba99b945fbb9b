#pragma once

#include <vector>

#include "sim/scheduling/conservative/outlook.h"

namespace tercel {

/// The outlook for nodes that are only ever held whole: the gaps in which each is idle, in order of their starts.
/// Nodes that are eligible for the same shapes share a list, which is laid out only when a search comes to it, in O(m)
/// for its m nodes. A search is linear in the gaps that begin by its answer, for each list of its shape, and a
/// reservation moves the gaps that begin before it ends. A whole run of Kestrel's trace is 3.3 times as fast with it as
/// on the `Timeline` alone.
class GapLists final : public Outlook {
 public:
  /// It serves those of the shapes that `is_served`. No other may have their nodes.
  GapLists(const Cluster& cluster, const std::vector<bool>& is_served);

  void note_start(const Cluster& /*cluster*/, const Attempt& attempt) override { note(attempt, attempt.expected_end); }
  void note_extension(const Cluster& /*cluster*/, const Attempt& attempt) override {
    note(attempt, attempt.expected_end);
  }
  void note_release(const Attempt& attempt) override { note(attempt, kIdle); }
  void reset(const Cluster& cluster) override;

  const Slot& earliest_fit(const Shape& shape, Duration length) override;
  void find_holders_now(const Shape& shape, Duration length, NodeSet& holders) override;
  Duration longest_fit_now(const Shape& shape) override;
  Duration longest_room(const Shape& shape, const NodeSet& nodes, Time from, Time before) override;

  void reserve(const Shape& shape, std::span<const NodeId> nodes, Time start, Duration length) override;
  void reserve_to_start(const Shape& shape, std::span<const NodeId> nodes, Duration length) override;

 private:
  static constexpr Time kIdle = Time::min();

  struct Gap {
    Time from;
    Time until;
    NodeId node;
    /// The earliest comes last, where a vector is cheapest to change.
    bool operator<(const Gap& other) const { return from != other.from ? from > other.from : node > other.node; }
  };
  using Gaps = std::vector<Gap>;
  struct List {
    /// One for each node, after its running job. Those of the `changed` nodes are out of date.
    Gaps unplanned;
    std::vector<NodeId> changed;
    /// With the reservations, if it was made in the last reset.
    Gaps gaps;
    uint64_t made_in = 0;
  };
  struct Node {
    uint32_t list = 0;
    bool has_changed = false;
    Time busy_until = kIdle;
  };
  /// Where a search is in one list.
  struct Sweep {
    Gaps::const_reverse_iterator at;
    Gaps::const_reverse_iterator end;
  };

  void note(const Attempt& attempt, Time busy_until);
  [[nodiscard]] const std::vector<uint32_t>& lists_of(const Shape& shape) const {
    return lists_by_kind_[kinds_[&shape - shapes_.data()]];
  }
  /// Moves `added_` into `gaps`.
  void merge_into(Gaps& gaps);
  void bring_up_to_date(List& list);
  Gaps& gaps_of(uint32_t list);
  /// Takes [start, end) out of the gaps of those `wanted_` that are in the list, which are `count`.
  void cut(Gaps& gaps, size_t count, Time start, Time end);

  const std::vector<Shape>& shapes_;
  const NodePool& pool_;
  /// Shapes of one kind are eligible for the same nodes.
  std::vector<uint32_t> kinds_;
  std::vector<std::vector<uint32_t>> lists_by_kind_;
  std::vector<List> lists_;
  std::vector<Node> nodes_;

  Time now_;
  uint64_t resets_ = 0;
  NodeSet reserved_;
  /// By node, if it is reserved.
  std::vector<Time> first_reserved_;

  Slot slot_;
  std::vector<Sweep> sweeps_;
  /// The ends and nodes of the holes that a search is in, as a heap.
  std::vector<std::pair<Time, NodeId>> holes_;
  Gaps added_;
  NodeSet wanted_;
  NodeSet holders_;
  std::vector<Time> room_ends_;
};

}  // namespace tercel
