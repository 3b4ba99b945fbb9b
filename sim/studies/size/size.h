#pragma once

#include "sim/studies/comparison.h"

namespace tercel {

/// One count of nodes, under one year's demand.
struct SizePoint {
  int nodes = 0;
  VariantId variant = 0;
  /// By target.
  std::vector<Estimate> shares;
  Estimate queued_seconds;
  bool meets_targets = false;
  /// The chance that another period of the same workload meets all the targets. It needs two replicates.
  double chance = NAN;
  /// The price of the nodes beyond those that the site has.
  double capital = NAN;
  /// Of all these nodes: their price over their life, their upkeep and their idle power.
  double yearly_cost = NAN;
  /// It lies between two years that were replayed, and has only its count and its costs.
  bool is_interpolated = false;
};

/// The answer to "how many nodes?".
struct Sizing {
  static constexpr double kSafeChance = 0.9;

  std::string node_type;
  /// In each node.
  int accelerators = 0;
  double node_price = NAN;
  SizePoint today;
  struct Year {
    /// Demand over the trace's.
    double load = 1;
    SizePoint fewest;
  };
  /// They stop at the first year in which no number meets the targets.
  std::vector<Year> years;
  /// For the first year, by their number of nodes.
  std::vector<SizePoint> curve;
  Comparison baseline;
  Findings findings;

  /// The first point of the curve, from the answer on, that has kSafeChance. It may be null.
  [[nodiscard]] const SizePoint* safe() const;
};

/// `study` is the runner's. Its defaults are written into it.
Sizing run_size(LoadedStudy& study, Runner& runner);

}  // namespace tercel
