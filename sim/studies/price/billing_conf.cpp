#include "sim/studies/price/billing_conf.h"

#include <fmt/format.h>

#include "base/text.h"

namespace tercel {
namespace {

std::vector<std::string> on_the_ratio(const PriceStudy& price) {
  std::vector<std::string> lines{
      fmt::format("These weights make one {} cost {} times as much as one {}; today it is {}.", price.labels[0],
                  readable(price.recommended), price.labels[1], readable(price.today))};
  const Ratio& ratio = price.ratios().at(price.goal);
  lines.push_back(fmt::format("The answer for {} is {}{}. Read report.html for what it rests on.",
                              config::Price::Goal_Name(price.goal), readable(ratio.value),
                              std::isfinite(ratio.low) && std::isfinite(ratio.high)
                                  ? fmt::format(" (95% interval {} to {})", readable(ratio.low), readable(ratio.high))
                                  : ", without an interval"));
  if (!ratio.flag.empty()) lines.push_back("Warning: " + ratio.flag + ".");
  if (!price.obstacle.empty()) lines.push_back("Warning: " + price.obstacle + ".");
  if (price.at(price.recommended).runs_less())
    lines.emplace_back("Warning: at this price some work that runs today never does. Budgets may need raising too.");
  lines.insert(lines.end(), price.notes.begin(), price.notes.end());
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
  if (price.lines.lines.at(0).starts_with("PriorityFlags")) comment("Add the flag to any PriorityFlags that it has.");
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
