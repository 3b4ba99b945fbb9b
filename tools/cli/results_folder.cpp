#include "tools/cli/results_folder.h"

#include <fmt/core.h>

#include "base/text.h"
#include "sim/results/jobs_csv.h"
#include "sim/scenario/load.h"
#include "sim/studies/store.h"

namespace tercel {

void check_out_folder(const std::filesystem::path& out, Results results) {
  namespace fs = std::filesystem;
  if (out.empty()) return;
  if (fs::exists(out) && !fs::is_directory(out)) throw InputError(out, "exists and is not a folder");
  if (holds_a_study(out)) throw InputError(out, "holds a study, whose report this would replace; choose another --out");
  // Results are called jobs.csv, and so are many traces.
  const bool is_ours = is_jobs_csv(out / "jobs.csv");
  for (const char* const name : {"jobs.csv", "comparison.csv"}) {
    if (fs::exists(out / name) && !is_ours)
      throw InputError(out / name, "is not a result of Tercel's, and would be replaced; choose another --out");
  }
  if (results == Results::kBill && fs::exists(out / "manifest.json"))
    throw InputError(out, "holds a replay, whose report would no longer match; choose another --out");
  if (results == Results::kReplay && fs::exists(out / "comparison.csv"))
    throw InputError(out, "holds a backtest, whose comparison would no longer match; choose another --out");
}

void warn_of_other_version(const LoadedScenario& scenario) {
  if (!scenario.other_version.empty())
    fmt::print(stderr, "Tercel {} wrote this manifest, so results may differ.\n", printable(scenario.other_version));
}

}  // namespace tercel
