#pragma once

#include "sim/studies/comparison.h"
#include "tools/report/report.h"

namespace tercel {

// What the reports of all studies say in the same way.

using Accounts = std::map<std::string, GroupComparison>;

/// Its jobs are read, and not generated.
bool replays_a_trace(const Runner& runner);

/// Queues that grow, and work that did not run, in some variants.
std::vector<std::string> doubts_about(const Runner& runner, const std::vector<const Comparison*>& comparisons);
/// Those, and what any reader of the study must know, such as failures.
std::vector<std::string> warnings_on(const Runner& runner, const std::vector<const Comparison*>& comparisons);
/// The method, the baseline's notes, and every assumed figure.
void add_study_basis(Report& report, const Runner& runner, const Comparison& baseline);

}  // namespace tercel
