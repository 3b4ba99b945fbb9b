#pragma once

#include "sim/studies/procure/search.h"

namespace tercel {

/// Up to `wanted` designs: the cheapest that was found to meet the targets, the best that just miss them, and some
/// dearer ones. If none meets them, it returns the largest. It assumes that more of a lot never makes jobs wait longer.
std::vector<size_t> cheapest_designs(const Search& search, Trials& trials, size_t wanted);

}  // namespace tercel
