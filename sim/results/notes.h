#pragma once

#include <string>
#include <vector>

#include "sim/results/work.h"

namespace tercel {

inline constexpr std::string_view kClairvoyanceNote =
    "Clairvoyant: the scheduler knew true run times, as no real one does, so this is only a bound.";

/// What a reader must know before trusting a run's figures: jobs left out, then things assumed.
std::vector<std::string> notes_on(const Run& run, const WorkAccount& work);

}  // namespace tercel
