#pragma once

#include <vector>

#include "sim/engine/requests.h"

namespace tercel {

/// An option's position in the queue. A default one comes before all others.
struct QueuePosition {
  int64_t rank = INT64_MIN;
  Time seniority;
  OptionId option = 0;
  /// The number of the `Queue` lane that holds it.
  uint32_t lane = 0;

  bool operator==(const QueuePosition& other) const { return option == other.option && rank == other.rank; }
  bool operator<(const QueuePosition& other) const {
    if (rank != other.rank) return rank < other.rank;
    return seniority != other.seniority ? seniority < other.seniority : option < other.option;
  }
};
inline constexpr QueuePosition kAfterAll{INT64_MAX};

/// What tells apart options of about one size.
struct Need {
  Duration length = kForever;
  /// On each node.
  int32_t memory = INT32_MAX;

  bool operator==(const Need&) const = default;
  [[nodiscard]] bool covers(const Need& other) const { return length >= other.length && memory >= other.memory; }
  void lower_to(const Need& other) { *this = {std::min(length, other.length), std::min(memory, other.memory)}; }
};

/// Positions in order, each with a need. It is a treap whose nodes know the least length and memory beneath them, so a
/// change is O(log n), and a search skips every subtree in which even those are too much.
class PositionTree {
 public:
  struct Entry {
    QueuePosition position;
    Need need;
  };

  [[nodiscard]] bool empty() const { return root_ == kNone; }
  /// Requires an entry.
  [[nodiscard]] const Need& least() const { return nodes_[root_].least; }
  void insert(const Entry& entry);
  /// Requires that it is there.
  void erase(const QueuePosition& position) { root_ = without(root_, position); }
  void clear() { *this = {}; }

  /// Null if there is none. It is valid until the next change.
  [[nodiscard]] const Entry* next(const QueuePosition& after) const;
  /// Calls `visit` in order on the entries before `before` whose need `passes`, until it returns true. True if it did.
  /// If a need passes, so must any less. `visit` may move `before` forward.
  template <class Passes, class Visit>
  bool any_of(const QueuePosition& before, Passes& passes, Visit&& visit) const {
    return any_in(root_, before, passes, visit);
  }

 private:
  using Index = uint32_t;
  static constexpr Index kNone = UINT32_MAX;

  struct Node : Entry {
    Need least;
    Index left = kNone;
    Index right = kNone;
  };

  template <class Passes, class Visit>
  bool any_in(Index tree, const QueuePosition& before, Passes& passes, Visit& visit) const {
    for (; tree != kNone && passes(nodes_[tree].least); tree = nodes_[tree].right) {
      const Node& node = nodes_[tree];
      if (any_in(node.left, before, passes, visit)) return true;
      if (!(node.position < before)) return false;
      if (passes(node.need) && visit(node)) return true;
    }
    return false;
  }
  [[nodiscard]] bool is_above(Index a, Index b) const;
  Index refresh(Index tree);
  std::pair<Index, Index> split(Index tree, const QueuePosition& at);
  Index join(Index left, Index right);
  Index with(Index tree, Index node);
  Index without(Index tree, const QueuePosition& position);

  std::vector<Node> nodes_;
  /// Those that are not in use are chained by `left`.
  Index unused_ = kNone;
  Index root_ = kNone;
};

}  // namespace tercel
