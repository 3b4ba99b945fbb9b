#pragma once

#include "base/output_file.h"
#include "sim/results/run.h"

namespace tercel {

/// A Slurm tariff adds one more.
inline constexpr std::string_view kJobsCsvHeadings =
    "job_id,attempt,user,account,partition,app,state,submit_s,start_s,end_s,wait_s,queued_s,nodes,cores,gpus,charge,"
    "energy_j";

/// One row for each attempt, in order of submission. docs/results.md defines the columns.
void write_jobs_csv(const Run& run, OutputFile& file);

}  // namespace tercel
