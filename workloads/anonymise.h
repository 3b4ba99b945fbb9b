#pragma once

#include "base/pseudonyms.h"
#include "workloads/trace.h"

namespace tercel {

/// Replaces the names of users, accounts and jobs. A trace that another key has anonymised is an InputError.
void anonymise(Trace& trace, const Pseudonyms& pseudonyms);

}  // namespace tercel
