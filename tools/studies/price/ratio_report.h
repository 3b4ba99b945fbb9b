#pragma once

#include "sim/studies/price/price.h"
#include "tools/report/account_report.h"

namespace tercel {

Report price_report(const Runner& runner, const PriceStudy& price);
std::string billing_conf(const PriceStudy& price);
void write_account_pages(const Runner& runner, const PriceStudy& price, OutputFolder& folder);

/// With the headings that suit a change of price.
Change change_of_price(const Runner& runner, const Comparison& effect);

}  // namespace tercel
