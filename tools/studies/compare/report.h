#pragma once

#include "sim/studies/compare.h"
#include "tools/report/account_report.h"

namespace tercel {

Report compare_report(const Runner& runner, const ComparedSites& sites, const SiteChange& change);
void write_account_pages(const Runner& runner, const SiteChange& change, OutputFolder& folder);

}  // namespace tercel
