#pragma once

#include <map>
#include <vector>

#include "sim/scheduling/slurm/forecast.h"

namespace tercel {

/// The whole nodes that one backfill pass reserves for waiting jobs. A search is linear in the reservations for each
/// start that it tries, but one that goes on from that of an equal job looks only at those made since.
class BackfillPlan {
 public:
  BackfillPlan(const Platform& platform, Forecast& forecast)
      : settings_(platform.scheduler.slurm),
        forecast_(forecast),
        on_(platform.node_count()),
        reserved_(platform.node_count()),
        extents_(platform.node_count()),
        common_(platform.node_count()) {}

  void clear();
  /// Reserves the earliest nodes that Slurm would find within its window, if it finds any.
  /// True if any of them is in `watched`. The last `undone` starts came after the option's turn.
  bool reserve(const Cluster& cluster, OptionId option, const NodeSet& watched, size_t undone = 0);

  /// Takes out of `nodes` those that are reserved from `end` or sooner.
  void close(Time end, NodeSet& nodes) const;
  /// When it is first reserved, if ever.
  [[nodiscard]] Time open_until(NodeId node) const { return reserved_.contains(node) ? extents_[node].begin : kNever; }
  /// Whose reservation of any of `nodes` begins first. Requires that there is one.
  [[nodiscard]] JobId first_owner(const NodeSet& nodes) const;

 private:
  struct Slot {
    Time begin;
    Time end;
    JobId job;
    /// Its part of `nodes_`.
    uint32_t first;
    uint32_t count;
  };
  /// Of the slots on one node.
  struct Extent {
    Time begin;
    Time end;
    Duration longest_gap;
  };
  /// For one shape and length: the start that is being tried, the nodes that the first `seen` slots leave open from
  /// then, and when more may be.
  struct Search {
    Time from;
    size_t seen = 0;
    NodeSet open;
    Time later;
  };

  [[nodiscard]] std::span<const NodeId> nodes_of(const Slot& slot) const {
    return std::span(nodes_).subspan(slot.first, slot.count);
  }
  [[nodiscard]] bool has_any(const Slot& slot, const NodeSet& nodes) const {
    return std::ranges::any_of(nodes_of(slot), [&](NodeId node) { return nodes.contains(node); });
  }
  Search& search_for(const Cluster& cluster, const Option& option);
  void move_to(const Cluster& cluster, Search& search, const Shape& shape, Time from, Duration length) const;
  /// Takes in the slots that it has not seen.
  void catch_up(Search& search, const Shape& shape, Duration length) const;
  /// The first time from `from` at which no slot keeps the node from a job of that length.
  [[nodiscard]] Time first_open(NodeId node, Time from, Duration length) const;
  /// The first start from `from` that is worth trying. Those before it would find too few nodes both open and free.
  Time next_try(const Cluster& cluster, const Shape& shape, Time from, Duration length);
  [[nodiscard]] bool are_chosen_open(const Cluster& cluster, const Shape& shape, Time begin, Time end);
  void add(JobId job, Time begin, Time end);

  const SlurmSettings& settings_;
  Forecast& forecast_;
  std::vector<Slot> slots_;
  std::vector<NodeId> nodes_;
  /// The same slots in order of end, and by node in order of their beginning.
  std::vector<Slot> by_end_;
  std::vector<std::vector<Slot>> on_;
  NodeSet reserved_;
  /// By node, if it is reserved.
  std::vector<Extent> extents_;
  std::vector<Time> tries_;
  /// By shape and length, an index into `searches_`. The others keep their memory.
  std::map<std::pair<ShapeId, Duration>, size_t> search_numbers_;
  std::vector<Search> searches_;
  std::vector<NodeId> chosen_;
  mutable NodeSet common_;
};

}  // namespace tercel
