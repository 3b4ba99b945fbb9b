#pragma once

#include "sim/studies/comparison.h"
#include "sim/studies/demand.h"
#include "tools/report/report.h"

namespace tercel {

// What the reports of all studies say in the same way.

using Accounts = std::map<std::string, GroupComparison>;

/// Its description, if it has one.
std::string title_of(const config::Study& study, const std::string& otherwise);
/// Its jobs are read, and not generated.
bool replays_a_trace(const Runner& runner);

/// `90% of the jobs start within 4 h`
std::string target_text(const config::Target& target);
/// For a table or a chart: `Jobs that start within 4 h`, with the target's name if the study has several.
std::string target_label(const config::Study& study, const config::Target& target);
/// Rounded down, so that a share which misses a target never reads as meeting it.
std::string share_in_time_text(double share);

/// `Cut memory to what jobs use`
std::string remedy_text(config::Remedy::Kind kind);

/// For a table: `Users wait for results`.
std::string demand_label(DemandScenario scenario);
/// What the scenarios of demand mean, and whether the choice holds under them.
std::string demand_text(const Findings& findings);

/// For a brief: whether the jobs are synthetic, how the site's back-test went, and whether there are warnings.
std::string evidence_text(const Findings& findings);
/// What an interval means for these jobs.
void add_source_of_jobs(Report& report, const Runner& runner, const Findings& findings);
/// The method, the notes, and every assumed figure.
void add_study_basis(Report& report, const Runner& runner, const Findings& findings);

}  // namespace tercel
