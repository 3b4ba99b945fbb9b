#pragma once

#include "tools/report/report.h"
#include "tools/studies/procure/words.h"

namespace tercel {

// What a purchase's report says of time.

/// `Buy 4 nodes with 8 h200-sxm GPUs each. In year 3, retire the 16 "v100" nodes.`
std::string plan_text(const Market& market, const Bid& bid);

/// The leader's years.
void add_plan(Report& report, const config::Study& study, const Procurement& procurement);
/// A section with the years of these offers, and of buying nothing.
void add_years(Report& report, const config::Study& study, const Procurement& procurement,
               std::span<const Appraisal* const> offers);
/// A section on keeping each old node type.
void add_renewals(Report& report, const Procurement& procurement);
/// Whether waiting a year pays, and which old nodes are due to be replaced.
std::vector<std::string> timing_texts(const Procurement& procurement, const ProcureWords& words);

}  // namespace tercel
