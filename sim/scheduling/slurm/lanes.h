#pragma once

#include <map>
#include <set>
#include <utility>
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
  struct Entry {
    Time seniority;
    OptionId option = 0;
    /// Its rank is kept until ranks change.
    mutable uint32_t ranked_in = 0;
    mutable int64_t rank = 0;
    bool operator<(const Entry& other) const {
      return seniority != other.seniority ? seniority < other.seniority : option < other.option;
    }
  };
  using Options = std::set<Entry>;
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
  void note_new_ranks() {
    are_ranks_stale_ = true;
    ++rankings_;
  }
  [[nodiscard]] bool empty() const { return waiting_ == 0; }

  /// By shape that waits: how many options have each estimate. Not during a walk.
  using Lengths = std::map<Duration, size_t>;
  const std::map<ShapeId, Lengths>& lengths() {
    erase_removed();
    return lengths_;
  }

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
  [[nodiscard]] Position position_of(const Entry& entry) const {
    if (std::exchange(entry.ranked_in, rankings_) != rankings_) entry.rank = priority_.rank(requests_, entry.option);
    return {entry.rank, entry.seniority, entry.option};
  }
  void unlist(const Lane& lane);
  void list(Lane& lane);
  void erase_removed();

  const Requests& requests_;
  const Priority& priority_;
  std::map<std::vector<uint64_t>, Lane> lanes_;
  /// By option; null unless it waits.
  std::vector<Lane*> lane_of_;
  std::vector<std::pair<Lane*, Entry>> removed_;
  size_t waiting_ = 0;
  /// The lanes that have options, by their first.
  std::vector<Lane*> order_;
  bool are_ranks_stale_ = false;
  uint32_t rankings_ = 1;
  std::map<ShapeId, Lengths> lengths_;

  /// The walk: how many lanes it has entered, a heap of where it is in them, and the option that it last gave.
  size_t entered_ = 0;
  std::vector<Cursor> cursors_;
  std::optional<Cursor> current_;
};

}  // namespace tercel
