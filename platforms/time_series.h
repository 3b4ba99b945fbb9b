#pragma once

#include <optional>
#include <vector>

#include "base/units.h"

namespace tercel {

/// Mirrors `Series` of policy.proto. Its times count from where it begins, and each answer is O(1).
class TimeSeries {
 public:
  TimeSeries() = default;
  TimeSeries(std::vector<double> values, Duration step);

  /// From where a series begins to time zero, whose Unix time is `origin`, or zero for a trace without dates.
  static Duration phase_of(Duration origin);

  [[nodiscard]] bool empty() const { return values_.empty(); }
  /// These require that it is not empty. Without a start, the mean is over all time.
  [[nodiscard]] double mean(std::optional<Duration> start = {}, Duration length = {}) const;
  [[nodiscard]] double value_seconds(Duration start, Duration length) const {
    return up_to(start + length) - up_to(start);
  }

 private:
  [[nodiscard]] double up_to(Duration time) const;

  std::vector<double> values_;
  std::vector<double> totals_;
  Duration step_{};
};

}  // namespace tercel
