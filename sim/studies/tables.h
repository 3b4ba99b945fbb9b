#pragma once

#include "base/output_file.h"
#include "sim/studies/procure/search.h"

namespace tercel {

/// results.csv, accounts.csv and groups.csv, in constant memory. `amend` may add figures to each row as it is written.
void write_tables(const Runner& runner, OutputFolder& folder,
                  const std::function<void(VariantId, int replicate, StudyRow&)>& amend = {});

/// designs.csv, in the screen's order.
void write_designs(const Search& search, OutputFile& file);

}  // namespace tercel
