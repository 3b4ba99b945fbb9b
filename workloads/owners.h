#pragma once

#include "workloads/trace.h"

namespace tercel {

/// Fills in `Trace::owner_keys` from what each user or account submitted, so that no seeded draw depends on a name.
void key_owners(Trace& trace);

}  // namespace tercel
