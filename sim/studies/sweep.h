#pragma once

#include <set>

#include "sim/studies/comparison.h"

namespace tercel {

struct Sweep {
  /// Variants that share a baseline, which is among them.
  struct Contest {
    /// The values of the axes that are apart; empty if there are none.
    std::string condition;
    std::vector<VariantId> variants;
    /// By the study's metric, of those that never failed, ran as much work as the baseline and can be compared with it.
    std::optional<VariantId> best;
    /// The next, if the difference between the two is within noise.
    std::optional<VariantId> tied;
  };
  /// By variant.
  std::vector<Comparison> comparisons;
  std::vector<Contest> contests;
  /// Those whose change from the baseline cannot be given.
  std::set<VariantId> unknowable;
  Findings findings;
};

/// `study` is the runner's.
Sweep run_sweep(LoadedStudy& study, Runner& runner);

}  // namespace tercel
