#include "tools/report/billing_conf.h"

#include <fmt/format.h>

#include "base/text.h"
#include "tools/report/finding_words.h"

namespace tercel {
namespace {

std::vector<std::string> on_the_ratio(const PriceStudy& price) {
  std::vector<std::string> lines;
  for (const std::string& stop : texts_of(price.findings, Severity::kStop))
    lines.push_back("Do not deploy these. " + stop);
  lines.push_back(fmt::format("These weights make one {} cost {} times as much as one {}; today it is {}.",
                              price.labels[0], readable(price.recommended), price.labels[1], readable(price.today)));
  if (const Ratio& ratio = price.ratios().at(price.goal); ratio.exists()) {
    lines.push_back(fmt::format("The answer for {} is {}{}. Read report.html for what it rests on.",
                                config::Price::Goal_Name(price.goal), readable(ratio.value),
                                ratio.has_interval()
                                    ? fmt::format(" (95% interval {} to {})", readable(ratio.low), readable(ratio.high))
                                    : ", without an interval"));
  }
  for (const std::string& warning : texts_of(price.findings, Severity::kWarning))
    lines.push_back("Warning: " + warning);
  return lines;
}

}  // namespace

std::string billing_conf(const PriceStudy& price) {
  std::string text;
  const auto comment = [&](const std::string& line) { text += "# " + printable(line) + '\n'; };
  std::ranges::for_each(on_the_ratio(price), comment);
  for (const auto& [partition, multiple] : price.lines.inexact_partitions)
    comment(
        fmt::format("Warning: a whole node of {} would be billed {} times its charge.", partition, readable(multiple)));
  comment("Do not Include this file: put each TRESBillingWeights on that partition's own line of slurm.conf.");
  if (!price.lines.lines.at(0).starts_with("PartitionName"))
    comment(price.lines.knows_site ? "Each other line replaces the one of its name."
                                   : "Add the values of each other line to any that slurm.conf has under that name.");
  for (const std::string& line : price.lines.lines) text += line + '\n';
  if (price.finer_lines) {
    comment(
        fmt::format("Slurm would bill some small jobs zero. These avoid that, in units {} times finer, so budgets "
                    "and limits on billing must be multiplied by as much:",
                    readable(price.finer_lines->scale)));
    std::ranges::for_each(price.finer_lines->lines, comment);
  }
  return text;
}

}  // namespace tercel
