#pragma once

#include "sim/studies/audit/remedy_trials.h"
#include "tools/report/report.h"

namespace tercel {

/// Without a platform there is no runner, and no remedy was tried. `findings` are those of both.
Report audit_report(const config::Study& study, const RecordAudit& record, const Runner* runner,
                    const RemedyTrials* trials, const Findings& findings);

}  // namespace tercel
