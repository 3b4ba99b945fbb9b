#pragma once

#include <optional>

#include "workloads/trace.h"

namespace tercel {

/// How fast the work that was submitted grew, as a share for each year.
struct Growth {
  double value = 0;
  /// Its 80% interval.
  double low = 0;
  double high = 0;
  Duration span{};

  [[nodiscard]] Finding finding() const {
    return {Finding::Code::kGrowthLearned, Severity::kNote, {value, low, high, in_seconds(span)}};
  }
};

/// The trend in the core-hours of each four weeks; none for a trace of under a year. docs/demand.md has the method.
std::optional<Growth> growth_of(const Trace& trace);

}  // namespace tercel
