#pragma once

#include <map>
#include <set>
#include <utility>
#include <vector>

#include "sim/engine/scheduler.h"
#include "sim/scheduling/priority.h"

namespace tercel {

/// An option, with what a pass asks of most that it comes to.
struct Waiting {
  OptionId option = 0;
  ShapeId shape = 0;
  Duration length{};
  NameId array = kNoName;
};

/// The waiting options, in lanes whose own order no change of priorities upsets, and whose options all have one shape
/// and get one answer from the gates. New priorities cost O(l log l) for l lanes, and a step of a walk O(log l).
/// The front of the queue is kept in a flat list until priorities change, so a step that repeats one is O(1).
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
    /// The walk that last skipped it, and the state of the gates in which they last let it through.
    uint64_t skipped_in = 0;
    uint64_t open_in = 0;
    /// The last of its options that the walk has come to.
    Options::const_iterator reached;
  };
  struct Step {
    Waiting waiting;
    Lane* lane = nullptr;
    Options::const_iterator at;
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
    front_.clear();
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
  /// Null at the end. It is valid until the next call.
  const Waiting* next(const Cluster& cluster) {
    while (const Step* step = walked_ < front_.size() ? &front_[walked_++] : merge_next()) {
      lane_ = step->lane;
      lane_->reached = step->at;
      if (lane_->skipped_in == walks_ || lane_of_[step->waiting.option] == nullptr) continue;
      if (lane_->open_in == gate_state_ || ask_gates(cluster, step->waiting.option)) return &step->waiting;
    }
    return nullptr;
  }
  /// The walk leaves out the rest of the lane of the option that it last gave.
  void skip_lane() {
    lane_->skipped_in = walks_;
    has_skipped_ = true;
  }

 private:
  struct Cursor {
    Position position;
    Lane* lane;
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
  [[nodiscard]] Step step_at(Lane& lane, Options::const_iterator at) const;
  /// Adds a new option to `front_` if it belongs there.
  void add_to_front(Lane& lane, Options::const_iterator at);
  /// Skips the current lane if they hold it.
  bool ask_gates(const Cluster& cluster, OptionId option);
  /// The walk's next step beyond `front_`, which it joins if none has been left out.
  const Step* merge_next();
  void follow(Lane& lane);

  /// It bounds the cost of adding or removing an option, and is twice the depth of Slurm's usual pass.
  static constexpr size_t kLongestFront = 1000;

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

  /// The first options of the queue, with none left out.
  std::vector<Step> front_;

  uint64_t walks_ = 0;
  /// It changes whenever a gate's answer may.
  uint64_t gate_state_ = 0;
  /// The walk: how far it is in `front_`, and the lane of its last step.
  size_t walked_ = 0;
  Lane* lane_ = nullptr;
  bool has_skipped_ = false;
  /// Beyond `front_`: how many lanes it has entered, a heap of where it is in them, and its last step.
  bool is_merging_ = false;
  size_t entered_ = 0;
  std::vector<Cursor> cursors_;
  Step merged_;
};

}  // namespace tercel
