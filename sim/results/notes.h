#pragma once

#include <string>
#include <vector>

#include "sim/results/work.h"

namespace tercel {

/// What a reader must know before trusting a run's figures: jobs left out, then things assumed.
std::vector<std::string> notes_on(const Run& run, const WorkAccount& work);

}  // namespace tercel
