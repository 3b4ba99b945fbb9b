#pragma once

#include "sim/studies/comparison.h"
#include "sim/studies/demand.h"
#include "tools/report/report.h"

namespace tercel {

// What the reports of all studies say in the same way.

using Accounts = std::map<std::string, GroupComparison>;

/// Its jobs are read, and not generated.
bool replays_a_trace(const Runner& runner);

/// For a table: `Users wait for results`.
std::string demand_label(DemandScenario scenario);
/// What the scenarios of demand mean, and whether the choice holds under them.
std::string demand_text(const Findings& findings);

/// What the opening says of the jobs, and of what an interval means for them.
void add_source_of_jobs(Report& report, const Runner& runner, const Findings& findings);
/// The method, the notes, and every assumed figure.
void add_study_basis(Report& report, const Runner& runner, const Findings& findings);

}  // namespace tercel
