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
        reserved_(platform.node_count()),
        first_on_(platform.node_count()),
        last_on_(platform.node_count()),
        common_(platform.node_count()) {}

  void clear();
  /// Reserves the earliest nodes that Slurm would find within its window, if it finds any.
  /// True if any of them is in `watched`. The `undone` starts came after the option's turn.
  bool reserve(const Cluster& cluster, OptionId option, const NodeSet& watched, Forecast::Starts undone = {});

  /// Takes out of `nodes` those that are reserved from `end` or sooner.
  void close(Time end, NodeSet& nodes) const;
  /// When the last of `nodes` is first reserved; kNever if one is not.
  [[nodiscard]] Time open_until(const NodeSet& nodes) const;
  /// Whose reservation of any of `nodes` begins first. Requires that there is one.
  [[nodiscard]] JobId first_owner(const NodeSet& nodes) const;

 private:
  struct Slot {
    Time begin;
    Time end;
    /// Its part of `holds_`.
    size_t first;
    size_t count;
  };
  /// One node of a slot, and the index of the hold made before it on that node.
  struct Hold {
    NodeId node;
    uint32_t slot;
    uint32_t previous;
  };
  static constexpr uint32_t kNoHold = UINT32_MAX;
  /// For one shape and length: the start that is being tried, the nodes that the first `seen` slots leave open from
  /// then, and when more may be.
  struct Search {
    Time from;
    size_t seen = 0;
    NodeSet open;
    Time later;
  };

  [[nodiscard]] std::span<const Hold> holds_of(const Slot& slot) const {
    return std::span(holds_).subspan(slot.first, slot.count);
  }
  [[nodiscard]] uint32_t last_hold_on(NodeId node) const { return reserved_.contains(node) ? last_on_[node] : kNoHold; }
  Search& search_for(const Cluster& cluster, const Option& option);
  static void move_to(const Cluster& cluster, Search& search, const Shape& shape, Time from, Duration length);
  /// Takes in the slots that it has not seen.
  void catch_up(Search& search, const Shape& shape, Duration length) const;
  [[nodiscard]] bool are_chosen_open(const Cluster& cluster, const Shape& shape, Time begin, Time end);
  void add(JobId job, Time begin, Time end);

  const SlurmSettings& settings_;
  Forecast& forecast_;
  std::vector<Slot> slots_;
  std::vector<Hold> holds_;
  NodeSet reserved_;
  /// By node, if it is reserved.
  std::vector<std::pair<Time, JobId>> first_on_;
  std::vector<uint32_t> last_on_;
  /// By shape and length, an index into `searches_`. The others keep their memory.
  std::map<std::pair<ShapeId, Duration>, size_t> search_numbers_;
  std::vector<Search> searches_;
  std::vector<NodeId> chosen_;
  mutable NodeSet common_;
};

}  // namespace tercel
