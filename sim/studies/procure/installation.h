#pragma once

#include "sim/studies/procure/world.h"

namespace tercel {

/// Edits the study's scenario into the site as a bid would leave it. Counts must be whole.
void install(const Market& market, const Bid& bid, const World& world, LoadedScenario& scenario);

}  // namespace tercel
