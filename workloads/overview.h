#pragma once

#include <array>
#include <optional>
#include <string>
#include <vector>

#include "workloads/trace.h"

namespace tercel {

/// What a trace holds, with no platform to go by. Hours are of what was allocated, and count every attempt.
struct TraceOverview {
  enum Resource { kNodeCount, kCoreCount, kGpuCount };
  /// By resource.
  using Amounts = std::array<double, 3>;
  struct Share {
    std::string name;
    size_t jobs = 0;
    Amounts hours{};
  };

  size_t jobs_started = 0;
  Amounts hours{};
  /// Jobs that had not ended, whose hours so far are in no other total.
  Share running;
  /// From the first submission to the last attempt's start, over the jobs that record one.
  std::optional<double> mean_wait;
  std::optional<double> median_wait;
  /// In use: the mean from the first submission to the last, and the most at once. A job without a recorded start is
  /// taken to start at once.
  Amounts mean_load{};
  Amounts peak_load{};
  bool has_all_starts = true;
  /// By which users are ranked and sizes are counted: GPUs if most jobs have them, or else cores, or else nodes.
  Resource measure = kCoreCount;
  size_t users = 0;
  std::vector<Share> top_users;
  /// Classes that have jobs, from the smallest.
  std::vector<Share> sizes;
  std::vector<Share> lengths;
};

/// Requires a trace that was settled at its allocated sizes. It is O(n log n).
TraceOverview overview_of(const Trace& trace);

}  // namespace tercel
