#pragma once

#include "base/output_file.h"
#include "sim/results/run.h"

namespace tercel {

/// One row for each attempt, in order of submission. docs/results.md defines the columns.
void write_jobs_csv(const Run& run, OutputFile& file);

/// Whether that file is one that `write_jobs_csv` wrote.
bool is_jobs_csv(const std::filesystem::path& path);

}  // namespace tercel
