#pragma once

#include <set>

#include "sim/studies/runner.h"

namespace tercel {

/// Where a sweep's variants differ from their baselines in more than a replay can show, or than their author meant.
struct UnlikeVariants {
  /// Their change from the baseline cannot be given.
  std::set<VariantId> unknowable;
  /// Of every variant's nodes.
  std::set<std::string> stand_ins;
  /// In their number, limits or price.
  bool differ_in_gpus = false;
  /// A stop, if no variant but a baseline is left.
  Findings findings;
};

/// Those that failed are left out.
UnlikeVariants find_unlike_variants(const Runner& runner);

}  // namespace tercel
