#include "tools/studies/price/slurm_blocks.h"

#include <fmt/format.h>

#include "base/text.h"
#include "tools/report/finding_words.h"

namespace tercel {

void add_slurm_lines(Report& report, const SlurmLines& lines, const std::optional<SlurmLines>& finer) {
  const auto fidelity = [](const SlurmLines& some) {
    return some.error < 5e-4 ? "They give the study's bills."
                             : "Slurm's bills would differ from the study's by " + percent(some.error) + " in all.";
  };
  report.add_text(
      fmt::format("Add each weight to its partition's line in slurm.conf; they are also in "
                  "billing.conf. Usage factors stay as they are. {}",
                  fidelity(lines)));
  report.add_code(lines.lines);
  std::vector<std::string> inexact;
  for (const auto& [partition, ratio] : lines.inexact_partitions)
    inexact.push_back(fmt::format("{} times in {}", readable(ratio), partition));
  if (!inexact.empty())
    report.add_text(
        fmt::format("Warning: a partition has one set of weights for all its nodes, so a job that takes all of some "
                    "node would be billed {}.",
                    fmt::join(inexact, ", ")));
  if (!finer) return;
  std::vector<std::string> unbilled;
  if (lines.zero_jobs > 0) unbilled.push_back(counted(lines.zero_jobs, "job") + " of the trace");
  if (!lines.zero_partitions.empty())
    unbilled.push_back(fmt::format("any one-core job in {}", fmt::join(lines.zero_partitions, ", ")));
  report.add_text(
      fmt::format("Warning: Slurm drops the fraction of a job's billing, so {}. The weights below are {} times as "
                  "large; multiply limits and budgets on billing by the same. {}",
                  unbilled.empty() ? "the weights above miss the revenue"
                                   : fmt::format("{} would be billed zero, though fair-share still counts such jobs",
                                                 fmt::join(unbilled, " and ")),
                  readable(finer->scale), fidelity(*finer)));
  report.add_code(finer->lines);
}

std::string conf_comment(const std::string& line) { return "# " + printable(line) + '\n'; }

std::string billing_conf(const std::vector<std::string>& remarks, const Findings& findings, const SlurmLines& lines,
                         const std::optional<SlurmLines>& finer) {
  std::string text;
  const auto comment = [&](const std::string& line) { text += conf_comment(line); };
  for (const std::string& stop : texts_of(findings, Severity::kStop)) comment("Do not deploy these. " + stop);
  std::ranges::for_each(remarks, comment);
  for (const std::string& warning : texts_of(findings, Severity::kWarning)) comment("Warning: " + warning);
  for (const auto& [partition, multiple] : lines.inexact_partitions)
    comment(
        fmt::format("Warning: a whole node of {} would be billed {} times its charge.", partition, readable(multiple)));
  comment("Do not Include this file: put each TRESBillingWeights on that partition's own line of slurm.conf.");
  if (!lines.lines.at(0).starts_with("PartitionName"))
    comment(lines.knows_site ? "Each other line replaces the one of its name."
                             : "Add the values of each other line to any that slurm.conf has under that name.");
  for (const std::string& line : lines.lines) text += line + '\n';
  if (finer) {
    comment(
        fmt::format("Slurm drops the fraction of each job's billing, and may bill a small job zero. These avoid that, "
                    "in units {} times finer, so budgets "
                    "and limits on billing must be multiplied by as much:",
                    readable(finer->scale)));
    std::ranges::for_each(finer->lines, comment);
  }
  return text;
}

}  // namespace tercel
