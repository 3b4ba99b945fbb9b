#pragma once

#include <set>

#include "sim/studies/runner.h"

namespace tercel {

/// Where a sweep's variants differ from their baselines in more than a replay can show, or than their author meant.
struct UnlikeVariants {
  /// Their change from the baseline cannot be given.
  std::set<VariantId> incomparable;
  /// The made-up devices among all the variants' nodes.
  std::set<std::string> stand_ins;
  /// Some variant changes the number of GPUs, their limits or their price.
  bool differ_in_gpus = false;
  /// They include a stop if no variant can be compared with its baseline.
  Findings findings;
};

/// Those that failed are left out.
UnlikeVariants find_unlike_variants(const Runner& runner);

}  // namespace tercel
