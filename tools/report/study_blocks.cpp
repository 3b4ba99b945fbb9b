#include "tools/report/study_blocks.h"

#include <fmt/format.h>

#include "base/text.h"
#include "sim/studies/targets.h"
#include "tools/report/blocks.h"
#include "tools/report/finding_words.h"

namespace tercel {

std::string title_of(const config::Study& study, const std::string& otherwise) {
  return study.has_description() ? study.description() : otherwise;
}

bool replays_a_trace(const Runner& runner) { return !runner.unedited().message.workload().trace().empty(); }

std::string target_text(const config::Target& target) {
  const std::string which = target.has_jobs() ? " of " + in_quotes(target.name()) : "";
  return fmt::format("{} of the {}{} start within {}", percent(target.share()),
                     target.by() == config::Target::HOURS ? "hours" : "jobs", which,
                     readable_seconds(in_seconds(wait_of(target))));
}

std::string target_label(const config::Study& study, const config::Target& target) {
  return fmt::format("{} that start within {}{}", target.by() == config::Target::HOURS ? "Hours" : "Jobs",
                     readable_seconds(in_seconds(wait_of(target))),
                     study.targets_size() > 1 ? " (" + target.name() + ")" : "");
}

std::string share_in_time_text(double share) { return percent(std::floor(1000 * share + 1e-6) / 1000); }

std::string remedy_text(config::Remedy::Kind kind) {
  return std::array{"Take back idle GPUs",          "Cut cores to what jobs use",    "Cut memory to what jobs use",
                    "Cap cores and memory per GPU", "Pool partitions and lift caps", "Shorten time limits",
                    "Catch failures early"}
      .at(kind - config::Remedy::Kind_MIN);
}

std::string demand_label(DemandScenario scenario) {
  return std::array{"The same jobs", "Users wait for results", "Demand follows capacity"}.at(
      static_cast<size_t>(scenario));
}

std::string demand_text(const Findings& findings) {
  std::string text =
      "A site whose capacity changes does not go on getting the same jobs, so other scenarios were replayed too. In "
      "one, "
      "users submit a job only once an earlier one has ended. In another, demand grows or shrinks with the capacity.";
  for (const Finding& finding : findings) {
    if (finding.code == Finding::Code::kChoiceHolds || finding.code == Finding::Code::kNoFeedback)
      text += " " + text_of(finding);
  }
  return text;
}

std::string evidence_text(const Findings& findings) {
  std::string text;
  for (const Finding& finding : findings) {
    if (finding.code == Finding::Code::kSynthetic) text += text_of(finding) + " ";
    if (finding.code != Finding::Code::kSiteBacktested) continue;
    text += fmt::format(
        "As a check, today's site was replayed: its jobs queued for {} on average, where they really queued for {}. ",
        readable_seconds(finding.figures.at(0)), readable_seconds(finding.figures.at(1)));
  }
  const auto warnings = std::ranges::count(findings, Severity::kWarning, &Finding::severity);
  if (warnings > 0)
    text += warnings == 1 ? "Read the warning below." : fmt::format("Read the {} warnings below.", warnings);
  return text;
}

void add_source_of_jobs(Report& report, const Runner& runner, const Findings& findings) {
  // Otherwise the brief has said so.
  std::string text = findings.has(Finding::Code::kSynthetic) && findings.has(Severity::kStop)
                         ? text_of({Finding::Code::kSynthetic}) + " "
                         : "";
  if (replays_a_trace(runner) && runner.study().message.replicates() > 1)
    text += "A 95% interval says where a figure would lie for another period of the same workload.";
  if (!text.empty()) report.add_text(std::string(trim(text)));
}

void add_study_basis(Report& report, const Runner& runner, const Findings& findings) {
  const config::Study& study = runner.study().message;
  config::Scenario scenario = runner.unedited().message;
  scenario.clear_models();
  std::vector<Assumption> assumptions = assumptions_in(study, FieldPath());
  for (Assumption& assumption : assumptions_in(scenario, FieldPath())) assumptions.push_back(std::move(assumption));
  const std::string method = fmt::format(
      "The seed is {}. Each figure is a mean over {}, {}; results.csv has a row for each. Variants share their random "
      "numbers, so a change is the mean of paired differences. Intervals and whiskers are 95%. They tell {}, and not "
      "how far the simulator is from the site, which `tercel backtest` tells.",
      scenario.seed(), counted(study.replicates(), "replicate"),
      replays_a_trace(runner) ? "of which the first is the trace itself and the others resample it"
                              : "whose jobs are generated afresh",
      replays_a_trace(runner) ? "where the figure would lie for another period of the same workload"
                              : "how well the mean for such jobs is known");
  add_basis(report, method, texts_of(findings, Severity::kNote), assumptions);
}

}  // namespace tercel
