#pragma once

#include "base/output_file.h"
#include "sim/studies/audit/remedy_trials.h"
#include "tools/summary/json.h"

namespace tercel {

/// summary.json, but for its findings. `trials` is null if no remedy was tried, or none can be judged.
Json summary_of(const RecordAudit& record, const RemedyTrials* trials);

/// waste.csv: the site, each account and each user.
void write_waste(const RecordAudit& record, OutputFile& file);

}  // namespace tercel
