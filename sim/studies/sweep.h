#pragma once

#include <set>

#include "sim/studies/comparison.h"
#include "sim/studies/demand.h"
#include "sim/studies/work_done_meter.h"

namespace tercel {

struct Sweep {
  struct UnderDemand {
    DemandScenario scenario;
    /// By the id of the corresponding variant under unchanged demand.
    std::map<VariantId, Comparison> comparisons;
    std::optional<VariantId> best;
    /// The variant that is best for unchanged demand is best here too, or is within noise of the best.
    bool holds = true;
  };
  /// Variants that share a baseline, which is among them.
  struct Contest {
    /// The values of the axes that are apart; empty if there are none.
    std::string condition;
    std::vector<VariantId> variants;
    /// The best by the study's metric. A variant that failed, lost work or cannot be compared with the baseline is
    /// never best.
    std::optional<VariantId> best;
    /// The next, if the difference between the two is within noise.
    std::optional<VariantId> tied;
    /// Where its variants differ in capacity: all of them under each scenario of demand that can be replayed.
    std::vector<UnderDemand> demand;
  };
  /// By variant.
  std::vector<Comparison> comparisons;
  std::vector<Contest> contests;
  /// Those whose change from the baseline cannot be given.
  std::set<VariantId> incomparable;
  Findings findings;
};

/// `study` is the runner's.
Sweep run_sweep(LoadedStudy& study, Runner& runner);

}  // namespace tercel
