#pragma once

#include "sim/projection/admission.h"

namespace tercel {

/// An ask's QOS, reservation and licences in a platform's terms. What the platform lacks is added to `assumptions`.
Terms terms_of(const Platform& platform, const Trace& trace, const Ask& ask, bool is_replay,
               std::vector<std::string>& assumptions);

}  // namespace tercel
