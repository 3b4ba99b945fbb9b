#include "tools/cli/results_folder.h"

#include <fmt/core.h>

#include "base/text.h"
#include "sim/results/jobs_csv.h"
#include "sim/scenario/load.h"
#include "sim/scenario/manifest.h"
#include "sim/studies/store.h"
#include "tools/report/report.h"
#include "tools/studies/session.h"

namespace tercel {

void check_out_folder(const std::filesystem::path& out, Results results) {
  namespace fs = std::filesystem;
  if (out.empty()) return;
  if (fs::exists(out) && !fs::is_directory(out)) throw InputError(out, "exists and is not a folder");
  if (holds_a_study(out)) throw InputError(out, "holds a study, whose report this would replace; choose another --out");
  // Results are called jobs.csv, and so are many traces.
  refuse_to_replace(out / "jobs.csv", kJobsCsvHeadings);
  refuse_to_replace(out / "summary.json", "\"jobs_rejected\"");
  refuse_to_replace(out / "comparison.csv", "by,group,jobs,");
  if (results != Results::kBill) {
    refuse_to_replace(out / "manifest.json", "\"manifest_format\"");
    refuse_to_replace(out / "report.html", Report::kMark);
  }
  if (results == Results::kBill && fs::exists(out / "manifest.json"))
    throw InputError(out, "holds a replay, whose report would no longer match; choose another --out");
  if (results == Results::kReplay && fs::exists(out / "comparison.csv"))
    throw InputError(out, "holds a backtest, whose comparison would no longer match; choose another --out");
}

LoadedScenario scenario_of_results(const ReplayName& replay) {
  const std::filesystem::path manifest = std::filesystem::path(replay.folder) / "manifest.json";
  if (!is_regular_file(manifest))
    throw InputError(manifest, "is missing; name the --out folder of a run, a backtest or a study");
  if (holds_a_study(replay.folder) == replay.variant.empty()) {
    throw InputError(replay.folder, replay.variant.empty()
                                        ? "holds a study; name one of the variants in its results.csv with --variant"
                                        : "holds no study, and so has no --variant");
  }
  if (!replay.variant.empty()) {
    LoadedScenario scenario = scenario_in(manifest_of_replay(replay).value(), manifest);
    complete(scenario);
    return scenario;
  }
  LoadedScenario scenario = load_scenario({.scenario = manifest, .traces = replay.traces});
  if (std::ranges::count(scenario.message.workload().trace(), "-") > 0 && replay.traces.empty())
    throw InputError(manifest, "its trace came from standard input; give it again with --trace");
  warn_of_other_version(scenario);
  return scenario;
}

void warn_of_other_version(const LoadedScenario& scenario) {
  if (!scenario.other_version.empty())
    fmt::print(stderr, "Tercel {} wrote this manifest, so results may differ.\n", printable(scenario.other_version));
}

}  // namespace tercel
