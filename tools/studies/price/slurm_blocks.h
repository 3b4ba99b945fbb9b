#pragma once

#include "sim/studies/price/slurm_lines.h"
#include "tools/report/report.h"

namespace tercel {

// A tariff's lines for slurm.conf. `finer` has them in smaller units, if Slurm's truncation calls for that.

void add_slurm_lines(Report& report, const SlurmLines& lines, const std::optional<SlurmLines>& finer);
/// The text of billing.conf, which opens with `remarks` and any stops and warnings, as comments.
std::string billing_conf(const std::vector<std::string>& remarks, const Findings& findings, const SlurmLines& lines,
                         const std::optional<SlurmLines>& finer);
std::string conf_comment(const std::string& line);

}  // namespace tercel
