#pragma once

#include "sim/studies/tariff/weight_solver.h"

namespace tercel {

/// One step of a change that is phased in.
struct TariffStep {
  TariffWeights weights;
  /// From today's weights to the last.
  double share_of_the_way = 1;
  /// The largest rise of any account's bill over the step before, and that account. Accounts that paid nothing do not
  /// count.
  double largest_rise = 0;
  std::string account;
};

inline constexpr size_t kMostTariffSteps = 12;

/// Each goes as far as it can without raising a bill of the history by over `max_rise`. The last has `weights`. A step
/// exceeds that rise only if even a very short one would, or if no more steps are allowed.
std::vector<TariffStep> phase_in(const TariffWeights& weights, double max_rise, WeightSolver& solver,
                                 BilledHistory& history);

}  // namespace tercel
