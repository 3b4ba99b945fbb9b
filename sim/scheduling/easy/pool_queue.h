#pragma once

#include <optional>
#include <vector>

#include "sim/scheduling/position_tree.h"

namespace tercel {

/// Waiting options by their cores. A search costs O(log n) for each width that is waiting and narrow enough.
class PoolQueue {
 public:
  explicit PoolQueue(const Requests& requests) : requests_(requests), trees_(requests.shapes.size()) {}

  [[nodiscard]] bool empty() const { return widths_.empty(); }
  /// These two require that it is not empty.
  [[nodiscard]] int narrowest() const { return widths_.front().cores; }
  [[nodiscard]] OptionId first() const { return std::ranges::min(widths_, {}, &Width::first).first; }

  /// The first that has at most `cores`, and is either at most `longest` or has at most `spare`.
  [[nodiscard]] std::optional<OptionId> first_within(int cores, Duration longest, int spare) const {
    OptionId best = kNone;
    for (const Width& width : widths_) {
      if (width.cores > cores) break;
      if (width.first > best) continue;
      if (width.cores <= spare) {
        best = width.first;
      } else if (width.shortest <= longest) {
        const auto is_short = [&](const Need& need) { return need.length <= longest; };
        trees_[width.shape].any_of({0, {}, best}, is_short,
                                   [&](const PositionTree::Entry& one) { return best = one.position.option, true; });
      }
    }
    return best == kNone ? std::nullopt : std::optional(best);
  }

  void add(OptionId id) {
    const Option& option = requests_.options[id];
    auto width = width_of(option.shape);
    if (trees_[option.shape].empty())
      width = widths_.insert(width, {cores_of(requests_.shapes[option.shape]), option.shape});
    trees_[option.shape].insert({{0, {}, id}, {option.estimate}});
    width->first = std::min(width->first, id);
    width->shortest = std::min(width->shortest, option.estimate);
  }

  void remove(OptionId id) {
    const auto width = width_of(requests_.options[id].shape);
    PositionTree& tree = trees_[width->shape];
    tree.erase({0, {}, id});
    if (tree.empty()) return static_cast<void>(widths_.erase(width));
    if (width->first == id) width->first = tree.next({})->position.option;
    width->shortest = tree.least().length;
  }

 private:
  static constexpr OptionId kNone = UINT32_MAX;
  struct Width {
    int cores = 0;
    ShapeId shape = 0;
    OptionId first = kNone;
    Duration shortest = kForever;
  };

  /// Or where it belongs.
  std::vector<Width>::iterator width_of(ShapeId shape) {
    return std::ranges::lower_bound(widths_, std::pair(cores_of(requests_.shapes[shape]), shape), {},
                                    [](const Width& width) { return std::pair(width.cores, width.shape); });
  }

  const Requests& requests_;
  /// By shape.
  std::vector<PositionTree> trees_;
  /// Those that are waiting, narrowest first.
  std::vector<Width> widths_;
};

}  // namespace tercel
