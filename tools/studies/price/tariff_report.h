#pragma once

#include "base/output_file.h"
#include "sim/studies/tariff/tariff_study.h"
#include "tools/report/report.h"

namespace tercel {

Report tariff_report(const Runner& runner, const TariffStudy& tariff);
std::string billing_conf(const TariffStudy& tariff);
void write_account_pages(const Runner& runner, const TariffStudy& tariff, OutputFolder& folder);

}  // namespace tercel
