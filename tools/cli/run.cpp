#include "sim/results/run.h"

#include <fmt/core.h>

#include "base/text.h"
#include "sim/results/jobs_csv.h"
#include "sim/scenario/load.h"
#include "sim/scenario/manifest.h"
#include "sim/scheduling/policies.h"
#include "tools/cli/commands.h"
#include "tools/cli/results_folder.h"
#include "tools/cli/terminal.h"
#include "tools/report/run_report.h"
#include "tools/summary/run_summary.h"

namespace tercel {
namespace {

namespace fs = std::filesystem;

class ReplayProgress : public Observer {
 public:
  explicit ReplayProgress(size_t jobs) : bar_("Replaying", jobs) {}
  void on_rejected(JobId /*job*/, Time /*now*/) override { bar_.advance(); }
  void on_start(const Attempt& /*attempt*/) override { bar_.advance(); }

 private:
  ProgressBar bar_;
};

void print_summary(const std::string& title, const Run& run, const Metrics& metrics, const RunOptions& options) {
  if (options.json) return fmt::print("{}", json_text(summary_of(run, metrics), metrics.findings()));
  fmt::print("{}\n\n", printable(title));
  std::vector<std::vector<std::string>> rows;
  for (const Metric& metric : metrics.all()) {
    if (metric.is_headline) rows.push_back({std::string(metric.label), metrics.text_of(metric)});
  }
  print_table(rows);
  fmt::print("\n");
  print_findings(metrics.findings(), Severity::kWarning);
  print_findings(metrics.findings(), Severity::kNote);
  if (options.out.empty()) {
    fmt::print("Add --out DIR for each job's results.\n");
  } else {
    fmt::print("Wrote {}\n",
               (fs::path(options.out) / (run.purpose == Purpose::kBill ? "jobs.csv" : "report.html")).string());
  }
}

void write_results(const LoadedScenario& scenario, const Run& run, const Metrics& metrics, const std::string& out) {
  if (out.empty()) return;
  OutputFolder folder(out);
  write_jobs_csv(run, folder.add("jobs.csv"));
  folder.add("summary.json").write(json_text(summary_of(run, metrics), metrics.findings()));
  if (run.purpose == Purpose::kReplay) {
    folder.add("manifest.json").write(manifest_json(scenario.message, run.prepared.trace));
    folder.add("report.html").write(run_report(scenario.message, run, metrics).html());
  }
  folder.commit();
}

Run replay_with_progress(const Prepared& prepared) {
  ReplayProgress progress(prepared.trace.jobs.size());
  return run_replay(prepared, progress);
}

}  // namespace

void run_command(const RunOptions& options) {
  const LoadedScenario scenario = load_scenario(options.sources);
  check_out_folder(options.out, Results::kReplay);
  warn_of_other_version(scenario);
  const Prepared prepared = prepare(scenario, Purpose::kReplay);
  const Run run = replay_with_progress(prepared);
  const Metrics metrics(run);
  write_results(scenario, run, metrics, options.out);
  print_summary(fmt::format("Replay on {}, {} scheduler", prepared.platform.name, name_of(prepared.platform.scheduler)),
                run, metrics, options);
  end_with(metrics.findings(), options.is_strict);
}

void bill_command(const RunOptions& options) {
  if (options.sources.traces.empty() || options.sources.platform.empty())
    throw InputError("bill needs a trace and --platform, or else --site");
  const LoadedScenario scenario = load_scenario(options.sources);
  check_out_folder(options.out, Results::kBill);
  const Prepared prepared = prepare(scenario, Purpose::kBill);
  const Run run = run_bill(prepared);
  const Metrics metrics(run);
  write_results(scenario, run, metrics, options.out);
  print_summary(fmt::format("Bill on {}, as recorded", prepared.platform.name), run, metrics, options);
  end_with(metrics.findings(), options.is_strict);
}

}  // namespace tercel
