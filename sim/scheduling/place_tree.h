#pragma once

#include <optional>
#include <vector>

#include "sim/engine/requests.h"

namespace tercel {

/// An option's position in the queue.
struct Place {
  int64_t rank = INT64_MIN;
  OptionId option = 0;

  bool operator==(const Place&) const = default;
  bool operator<(const Place& other) const { return rank != other.rank ? rank < other.rank : option < other.option; }
};

/// Places in order, each with a length. It is a treap whose nodes know the shortest length beneath
/// them, so every operation is O(log n).
class PlaceTree {
 public:
  [[nodiscard]] bool empty() const { return root_ == kNone; }
  /// kForever if it is empty.
  [[nodiscard]] Duration shortest() const { return empty() ? kForever : nodes_[root_].shortest; }
  void insert(Place place, Duration length);
  /// Requires that it is there.
  void erase(Place place);
  /// The first place after `after` whose length is at most `longest`. `Place{}` is before all.
  [[nodiscard]] std::optional<Place> next(Place after, Duration longest = kForever) const {
    return find(root_, after, longest);
  }

 private:
  using Index = uint32_t;
  static constexpr Index kNone = UINT32_MAX;

  struct Node {
    Place place;
    Duration length;
    Duration shortest;
    Index left = kNone;
    Index right = kNone;
  };

  [[nodiscard]] std::optional<Place> find(Index tree, Place after, Duration longest) const;
  [[nodiscard]] bool is_above(Index a, Index b) const;
  Index refresh(Index tree);
  std::pair<Index, Index> split(Index tree, Place at);
  Index join(Index left, Index right);
  Index with(Index tree, Index node);
  Index without(Index tree, Place place);

  std::vector<Node> nodes_;
  std::vector<Index> unused_;
  Index root_ = kNone;
};

}  // namespace tercel
