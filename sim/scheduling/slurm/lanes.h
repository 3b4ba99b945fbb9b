#pragma once

#include <map>
#include <set>
#include <vector>

#include "sim/engine/scheduler.h"
#include "sim/scheduling/priority.h"

namespace tercel {

/// The waiting options, in lanes whose own order no change of priorities upsets, and whose options all have one shape
/// and get one answer from the gates. New priorities cost O(l log l) for l lanes, and a step of a walk O(log l).
class Lanes {
  struct Position {
    int64_t rank = 0;
    Time seniority;
    OptionId option = 0;
    auto operator<=>(const Position&) const = default;  // NOLINT(modernize-use-nullptr): a false alarm
  };
  using Options = std::set<std::pair<Time, OptionId>>;
  struct Lane {
    Options options;
    Position first;
  };

 public:
  Lanes(const Requests& requests, const Priority& priority)
      : requests_(requests), priority_(priority), lane_of_(requests.options.size()) {}

  void add(const Cluster& cluster, JobId job);
  /// It may be called during a walk.
  void remove(JobId job);
  void note_new_ranks() { are_ranks_stale_ = true; }
  [[nodiscard]] bool empty() const { return waiting_ == 0; }

  /// Begins a walk in queue order over the options that no gate holds.
  void begin_walk();
  std::optional<OptionId> next(const Cluster& cluster);
  /// The walk leaves out the rest of the lane of the option that it last gave.
  void skip_lane() { current_.reset(); }

 private:
  struct Cursor {
    Position position;
    const Lane* lane;
    Options::const_iterator at;
    bool operator<(const Cursor& other) const { return other.position < position; }
  };
  [[nodiscard]] Position position_of(const std::pair<Time, OptionId>& entry) const {
    return {priority_.rank(requests_, entry.second), entry.first, entry.second};
  }
  void unlist(const Lane& lane);
  void list(Lane& lane);
  void erase_removed();

  const Requests& requests_;
  const Priority& priority_;
  std::map<std::vector<uint64_t>, Lane> lanes_;
  /// By option; null unless it waits.
  std::vector<Lane*> lane_of_;
  std::vector<std::pair<Lane*, std::pair<Time, OptionId>>> removed_;
  size_t waiting_ = 0;
  /// The lanes that have options, by their first.
  std::vector<Lane*> order_;
  bool are_ranks_stale_ = false;

  /// The walk: how many lanes it has entered, a heap of where it is in them, and the option that it last gave.
  size_t entered_ = 0;
  std::vector<Cursor> cursors_;
  std::optional<Cursor> current_;
};

}  // namespace tercel
