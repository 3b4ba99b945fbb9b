#pragma once

#include "sim/studies/procure/procure.h"

namespace tercel {

/// Inputs that have no effect on the site's `jobs`, that rest on a vendor's word, or that look mistaken.
Findings judge_inputs(const Market& market, const JobMix& jobs);

/// The evidence, the inputs and the doubts about a decision. `first_year` is the unchanged site's.
Findings judge_purchase(Runner& runner, const Procurement& procurement, const Comparison& first_year);

}  // namespace tercel
