#pragma once

#include "base/output_file.h"
#include "sim/studies/runner.h"

namespace tercel {

/// results.csv, accounts.csv and groups.csv, in constant memory. `amend` may add figures to each row as it is written.
void write_tables(const Runner& runner, OutputFolder& folder,
                  const std::function<void(VariantId, int replicate, StudyRow&)>& amend = {});

}  // namespace tercel
