#pragma once

#include <boost/container/small_vector.hpp>
#include <boost/container_hash/hash.hpp>
#include <deque>
#include <map>
#include <unordered_map>
#include <vector>

#include "sim/engine/scheduler.h"
#include "sim/scheduling/position_tree.h"
#include "sim/scheduling/priority.h"
#include "sim/scheduling/size_classes.h"

namespace tercel {

/// The waiting options, under every built-in scheduler that has an order. It can be searched for the first that fits,
/// or walked in order. Both leave out what a gate holds.
///
/// Options of one *kind* differ only in memory, and in length by less than twice. Within a kind, those of one *lane*
/// get one answer from the gates, and keep their order when priorities change. So a search is linear in the kinds,
/// however many sizes wait; new priorities are linear in the lanes; and a lane that is held costs nothing until its
/// gate may have opened.
class Queue {
 public:
  struct Kind {
    /// One of its shapes, and a copy whose memory a search changes.
    const Shape* shape = nullptr;
    Shape trial;
    /// From 0, in order of first use. Kinds of one family may use the same nodes in the same way.
    uint32_t number = 0;
    uint32_t family = 0;
    /// The first position of each lane that no gate is known to hold, with the lane's least need.
    PositionTree lanes;
    /// The first of those, and their least need.
    QueuePosition first;
    Need least;

    /// Its shape with the memory of `need`. The result is valid until the next call.
    const Shape& with(const Need& need) {
      if (shape->whole_nodes) return *shape;
      trial.per_node[kMemory] = need.memory;
      return trial;
    }
  };
  using Kinds = std::vector<Kind*>;

  struct Waiting : PositionTree::Entry {
    Kind* kind = nullptr;
    /// Only if the queue is Slurm's.
    NameId array = kNoName;
    bool is_alone = false;
    /// How many of its lane a walk has come to before it.
    uint32_t index = 0;
  };

  /// For Slurm, each job array has a lane of its own, and kinds are not split by length.
  explicit Queue(Priority& priority, bool is_for_slurm = false) : priority_(priority), is_for_slurm_(is_for_slurm) {}

  /// Must not be called during a walk.
  void add(const Cluster& cluster, JobId job);
  void remove(const Cluster& cluster, JobId job);
  void note_release(const Cluster& cluster, const Attempt& attempt);
  /// Comes before each pass, to ask the gates again of the lanes that they may have let go.
  void reopen(const Cluster& cluster);

  [[nodiscard]] bool empty() const { return positions_.empty(); }
  [[nodiscard]] bool holds(OptionId option) const { return positions_.contains(option); }
  /// It changes when options come, go, are let go by a gate or are ranked again.
  [[nodiscard]] uint64_t version() const { return version_; }
  /// Whether a gate holds any option that is not set aside. It is linear in the lanes.
  [[nodiscard]] bool has_newly_held(const Cluster& cluster) const;
  /// Sets aside every lane that a gate now holds.
  void ask_gates(const Cluster& cluster);
  [[nodiscard]] bool may_yet_start(const Cluster& cluster) const { return cluster.may_yet_start(last_progress_); }
  /// Brings priorities up to `now`, and returns when they may next change.
  Time settle(Time now);
  /// The kinds that have a lane which no gate is known to hold.
  [[nodiscard]] const Kinds& kinds() const { return kinds_; }

  /// Begins a pass of a scheduler that searches. Leaves in `kinds` those that may fit now, and is false if it is sure
  /// that none does.
  bool begin_pass(const Cluster& cluster, Kinds& kinds);
  /// Asks to be woken when priorities change, if that could start a job.
  void end_pass(const Cluster& cluster, Decisions& decisions);

  /// The first option of `kinds`, between the two positions, for which `fits(shape, length)`. If that is true of a
  /// request, it must be true of any smaller one. Kinds that turn out to have no such option are removed from `kinds`.
  template <class Fits>
  std::optional<Waiting> first(const Cluster& cluster, Kinds& kinds, Fits fits, const QueuePosition& after = {},
                               const QueuePosition& before = kAfterAll);

  std::optional<Waiting> first(const Cluster& cluster, Kinds& kinds);
  /// As `first`, but it takes the shortest option, and the first of those if several tie.
  template <class Fits>
  std::optional<Waiting> shortest(const Cluster& cluster, Kinds& kinds, Fits fits) {
    std::optional<Waiting> best = first(cluster, kinds, fits);
    const auto is_shorter = [&](const Shape& shape, Duration length) {
      return length < best->need.length && fits(shape, length);
    };
    for (Kinds left = kinds; best;) {
      const std::optional<Waiting> shorter = first(cluster, left, is_shorter);
      if (!shorter) break;
      best = shorter;
    }
    return best;
  }

  /// A walk visits the options in order, by `next`. A step is O(log n) the first time, and less until priorities
  /// change.
  void begin_walk();
  /// Null at the end. It is valid until the next call. The gates are not asked of options before `cleared`.
  const Waiting* next(const Cluster& cluster, const QueuePosition& cleared = {});
  /// The walk leaves out the rest of the lane of the option that it last gave.
  void skip_lane() { step_.kind = nullptr; }

 private:
  using Key = boost::container::small_vector<uint64_t, 6>;
  struct KeyHash {
    size_t operator()(const Key& key) const { return boost::hash_range(key.begin(), key.end()); }
  };
  struct Lane {
    /// The options after its first that walks have come to, and under which priorities; 0 once it has changed.
    std::vector<PositionTree::Entry> followers;
    uint64_t followed_in = 0;
    Key key;
    Kind* kind = nullptr;
    NameId array = kNoName;
    /// Stored with a rank of 0, since the order within a lane does not depend on priority.
    PositionTree options;
    uint32_t size = 0;
    /// Its first option, as its kind has it while it is listed.
    PositionTree::Entry first;
    Need least;
    bool is_listed = false;
    bool is_held = false;
    /// Where `front_` has it.
    std::optional<QueuePosition> in_front;
  };

  Kind& kind_of(const Cluster& cluster, const Option& option);
  uint32_t lane_of(const Cluster& cluster, OptionId id);
  [[nodiscard]] QueuePosition ranked(const Cluster& cluster, QueuePosition position) const {
    position.rank = priority_.rank(cluster.requests, position.option);
    return position;
  }
  /// Updates the lane's entry in its kind, after the lane has changed.
  void relist(const Cluster& cluster, uint32_t number);
  void note_lanes_of(Kind& kind, bool had_any);
  /// True if a gate holds the option, whose lane is then set aside by `set_aside_held`.
  bool is_held(const Cluster& cluster, const QueuePosition& position);
  void set_aside_held(const Cluster& cluster);
  void retire_if_unused(uint32_t number);
  void rank_lanes(const Cluster& cluster);
  template <class Fits>
  std::optional<Waiting> first_of(const Cluster& cluster, Kind& kind, Fits& fits, const QueuePosition& after,
                                  QueuePosition& before);
  std::vector<Waiting>::iterator in_front_at(const QueuePosition& position) {
    return std::ranges::lower_bound(front_, position, std::less(), &Waiting::position);
  }
  /// The one after the walk's last step in its lane, or null.
  const PositionTree::Entry* follower_of_step(const Cluster& cluster);
  void update_front();
  void extend_front(const Cluster& cluster);

  Priority& priority_;
  bool is_for_slurm_;
  uint64_t version_ = 0;
  uint64_t rankings_ = 1;
  Time ranks_hold_until_;
  /// When a job last came, started or ended.
  Time last_progress_;
  bool may_pass_over_ = false;
  /// The kinds' trees are in an order that no longer holds.
  bool are_lanes_stale_ = false;

  std::unordered_map<OptionId, QueuePosition> positions_;
  std::deque<Lane> lanes_;
  std::vector<uint32_t> unused_lanes_;
  std::unordered_map<Key, uint32_t, KeyHash> lane_numbers_;
  SizeClasses classes_;
  std::map<Shape, uint32_t> families_;
  std::unordered_map<uint64_t, Kind> all_kinds_;
  /// By family, and then smallest first.
  Kinds kinds_;

  /// By gate and latch, the lanes that are set aside.
  std::vector<std::vector<std::vector<uint32_t>>> held_;
  std::vector<uint32_t> newly_held_;
  std::vector<uint32_t> unlatched_;
  std::vector<uint32_t> latches_;
  uint64_t gate_openings_ = 0;

  /// The first options of the lanes that begin before `front_end_`, in order, as they were when the walk began.
  std::vector<Waiting> front_;
  QueuePosition front_end_;
  std::vector<uint32_t> changed_lanes_;
  /// How far the walk is in `front_`, and how far any has been.
  size_t walked_ = 0;
  size_t deepest_ = 0;
  /// A heap of its next options in the lanes that it has entered.
  std::vector<Waiting> cursors_;
  Waiting step_;
  /// Whether an option that it has yet to give has left the queue.
  bool has_lost_any_ = false;
};

template <class Fits>
std::optional<Queue::Waiting> Queue::first_of(const Cluster& cluster, Kind& kind, Fits& fits,
                                              const QueuePosition& after, QueuePosition& before) {
  // The greatest need that is known to pass, and the least that is known to fail, spare most tests.
  auto passes = [&, passed = kind.least, failed = Need()](const Need& need) mutable {
    if (passed.covers(need) || need.covers(failed)) return passed.covers(need);
    const bool does_fit = fits(kind.with(need), need.length);
    (does_fit ? passed : failed) = need;
    return does_fit;
  };
  std::optional<Waiting> found;
  const auto take = [&](const PositionTree::Entry& option) {
    if (after < option.position && option.position < before) {
      found = {option, &kind};
      before = option.position;
    }
    return after < option.position;
  };
  kind.lanes.any_of(before, passes, [&](const PositionTree::Entry& listed) {
    const Lane& lane = lanes_[listed.position.lane];
    if (is_held(cluster, listed.position)) return false;
    if (passes(lane.first.need) && take(lane.first)) return true;
    lane.options.any_of(kAfterAll, passes, [&](const PositionTree::Entry& option) {
      return take({ranked(cluster, option.position), option.need});
    });
    return false;
  });
  return found;
}

template <class Fits>
std::optional<Queue::Waiting> Queue::first(const Cluster& cluster, Kinds& kinds, Fits fits, const QueuePosition& after,
                                           const QueuePosition& before) {
  std::optional<Waiting> best;
  QueuePosition bound = before;
  const Kind* refused = nullptr;
  std::erase_if(kinds, [&](Kind* kind) {
    if (kind->lanes.empty()) return true;
    if (!(kind->first < bound)) return false;
    if (refused != nullptr && kind->family == refused->family && kind->least.covers(refused->least) &&
        kind->shape->nodes >= refused->shape->nodes && kind->with(kind->least).per_node.covers(refused->trial.per_node))
      return true;
    if (!fits(kind->with(kind->least), kind->least.length)) return (refused = kind) != nullptr;
    const std::optional<Waiting> found = first_of(cluster, *kind, fits, after, bound);
    if (found) best = found;
    return !found && bound == kAfterAll;
  });
  set_aside_held(cluster);
  return best;
}

}  // namespace tercel
