#pragma once

#include "sim/studies/procure/fluid.h"

namespace tercel {

/// Sentences on inputs that have no effect on the site's `jobs`, that rest on a vendor's word, or that look mistaken.
std::vector<std::string> notes_on_inputs(const Market& market, const Fluid& jobs);

}  // namespace tercel
