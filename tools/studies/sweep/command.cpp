#include "sim/studies/tables.h"
#include "tools/studies/session.h"
#include "tools/studies/study_template.h"
#include "tools/studies/sweep/report.h"
#include "tools/studies/sweep/summary.h"

namespace tercel {
namespace {

std::string sweep_template(const LoadedScenario& /*site*/, std::string& /*workload*/) {
  return R"(replicates: 10

# Each variant is compared with the scenario as it is, at each load.
variants { name: "deeper backfill" set: "platform.scheduler.slurm.bf_window=7d" }
variants { name: "no backfill" set: "platform.scheduler.kind=fcfs" }
axes { name: "load" field: "workload.load" numbers: [1, 1.2] apart: true }
)";
}

LoadedStudy load_sweep(const StudyOptions& /*options*/, const ScenarioSources& sources) {
  require_study(sources, "sweep");
  return load_study(sources);
}

void do_sweep(Session& session) {
  const Sweep sweep = run_sweep(session.study, session.runner);
  session.finish(sweep_report(session.runner, sweep), summary_of(session.runner, sweep), sweep.findings,
                 [&](OutputFolder& folder) { write_tables(session.runner, folder); });
}

}  // namespace

StudyKind sweep_study() {
  return {.description = "Compare variants of a scenario, with intervals",
          .example = "sweep backfill-policies --out out",
          .is_asked_by = [](const config::Study& study) { return !study.variants().empty() || !study.axes().empty(); },
          .load = load_sweep,
          .run = do_sweep,
          .write_template = [](const StudyOptions& options) { write_template(options, sweep_template); }};
}

}  // namespace tercel
