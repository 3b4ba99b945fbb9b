#pragma once

#include <string>
#include <string_view>

#include "workloads/trace.h"

namespace tercel {

/// `59` for the task `59_3`; empty for a job that is in no array.
std::string_view array_of(std::string_view id);

/// Turns each job's dependency, in Slurm's words, into `Trace::dependencies`. A cycle is an InputError.
void link_dependencies(Trace& trace, const std::string& source);

/// Whether a recorded state is one that `afterok` waits for.
bool is_success(std::string_view state);

}  // namespace tercel
