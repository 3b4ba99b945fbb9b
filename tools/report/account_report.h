#pragma once

#include "sim/studies/price/price.h"
#include "tools/report/report.h"

namespace tercel {

/// What the recommendation means for one account. It names no other.
Report account_report(const Runner& runner, const PriceStudy& price, const std::string& account);
/// A file name that is safe anywhere, and that no other account has.
std::string page_name_of(const std::string& account);

/// The change in what all its jobs cost, whether or not they ran.
double rise_in(const GroupComparison& account);
/// The change in its charge, and in its jobs that never ran.
std::string bill_change_text(const GroupComparison& account);
/// `1,200 to 1,500`: what all its jobs cost in the first replicate.
std::string history_text(const GroupComparison& account);
/// `2024-09-12, in 3 of 5`, or `never`.
std::string exhaustion_text(const PriceStudy& price, const Sample& seconds, int replicates);

}  // namespace tercel
