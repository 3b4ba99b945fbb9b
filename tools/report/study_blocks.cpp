#include "tools/report/study_blocks.h"

#include <fmt/format.h>

#include "base/protobuf_lists.h"
#include "base/text.h"
#include "sim/results/notes.h"
#include "tools/report/blocks.h"

namespace tercel {
namespace {

/// `"a", "b" and 3 more`
std::string some_of(std::vector<std::string> names) {
  constexpr size_t kMost = 4;
  const size_t more = names.size() - std::min(names.size(), kMost);
  names.resize(names.size() - more);
  return fmt::format("{}{}", fmt::join(names, "; "), more > 0 ? fmt::format("; and {} more", more) : "");
}

}  // namespace

bool replays_a_trace(const Runner& runner) { return !runner.unedited().message.workload().trace().empty(); }

std::vector<std::string> doubts_about(const Runner& runner, const std::vector<const Comparison*>& comparisons) {
  std::vector<std::string> growing;
  std::vector<std::string> short_of_work;
  for (const Comparison* comparison : comparisons) {
    const std::string& name = runner.variants()[comparison->id].name;
    if (const auto partitions = comparison->growing_queues(); !partitions.empty())
      growing.push_back(fmt::format("{} ({})", name,
                                    partitions.size() > 2 ? counted(static_cast<double>(partitions.size()), "partition")
                                                          : fmt::format("{}", fmt::join(partitions, ", "))));
    if (const double share = (*comparison)["rejected_share"].own.mean(); share > 1e-3)
      short_of_work.push_back(fmt::format("{} ({})", name, percent(share)));
  }
  std::vector<std::string> warnings;
  if (!growing.empty()) {
    warnings.push_back(
        "A queue grew throughout, perhaps without bound, so its waits depend on the length of the trace: " +
        some_of(growing) + ".");
  }
  if (!short_of_work.empty())
    warnings.push_back("Some work never ran, which flatters the waits: " + some_of(short_of_work) + ".");
  return warnings;
}

std::vector<std::string> warnings_on(const Runner& runner, const std::vector<const Comparison*>& comparisons) {
  std::map<std::string, std::vector<std::string>> failures;
  for (const Variant& variant : runner.variants()) {
    if (!variant.error.empty()) failures[variant.error].push_back(variant.name);
  }
  std::vector<std::string> warnings;
  warnings.reserve(failures.size());
  for (const auto& [error, names] : failures) warnings.push_back(fmt::format("Failed: {}. {}", some_of(names), error));
  for (std::string& doubt : doubts_about(runner, comparisons)) warnings.push_back(std::move(doubt));
  for (const Comparison* comparison : comparisons) {
    for (const std::string& note : comparison->notes) {
      if (note == kClairvoyanceNote) warnings.push_back(runner.variants()[comparison->id].name + ". " + note);
      if (note.starts_with("No job ") && std::ranges::count(warnings, note) == 0) warnings.push_back(note);
    }
  }
  if (runner.study().message.replicates() == 1)
    warnings.emplace_back("With one replicate there are no intervals, and any difference may be noise.");
  if (!replays_a_trace(runner) || runner.row(comparisons.at(0)->id, 0).value_or(StudyRow()).synthetic())
    warnings.emplace_back(kSyntheticNote);
  return warnings;
}

void add_study_basis(Report& report, const Runner& runner, const Comparison& baseline) {
  const config::Study& study = runner.study().message;
  config::Scenario scenario = runner.unedited().message;
  scenario.clear_models();
  std::vector<Assumption> assumptions = assumptions_in(study, FieldPath());
  for (Assumption& assumption : assumptions_in(scenario, FieldPath())) assumptions.push_back(std::move(assumption));
  const std::string method = fmt::format(
      "The seed is {}. Each figure is a mean over {}, {}; results.csv has a row for each. Variants share their random "
      "numbers, so a change is the mean of paired differences. Intervals, whiskers and ± are 95%. They tell how much "
      "workloads like this one vary, and not how far the simulator is from the site, which `tercel backtest` tells.",
      scenario.seed(), counted(study.replicates(), "replicate"),
      replays_a_trace(runner) ? "of which the first is the trace itself and the others resample it"
                              : "whose jobs are generated afresh");
  std::vector<std::string> notes = baseline.notes;
  if (const std::string made_by = runner.manifest().version(); made_by != version())
    notes.push_back("The replays were made by Tercel " + made_by + ".");
  add_basis(report, method, notes, assumptions);
}

}  // namespace tercel
