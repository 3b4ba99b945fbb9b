#pragma once

#include <algorithm>

#include "base/units.h"

namespace tercel {

/// The part of a replay that metrics cover, both ends included.
struct Window {
  Time from;
  Time to;

  [[nodiscard]] Duration length() const { return to - from; }
  [[nodiscard]] bool contains(Time time) const { return time >= from && time <= to; }
  /// How much of a stretch of time is within it.
  [[nodiscard]] Duration part_of(Time start, Duration stretch) const {
    return std::max(std::min(start + stretch, to) - std::max(start, from), Duration());
  }
  [[nodiscard]] double share_of(Time start, Duration stretch) const {
    return stretch == Duration() ? (contains(start) ? 1 : 0)
                                 : in_seconds(part_of(start, stretch)) / in_seconds(stretch);
  }
};

}  // namespace tercel
