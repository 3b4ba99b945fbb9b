#include "sim/studies/tables.h"
#include "tools/studies/compare/report.h"
#include "tools/studies/compare/summary.h"
#include "tools/studies/session.h"

namespace tercel {
namespace {

ComparedSites sites_in(const StudyOptions& options) {
  return {options.value_of("old"), options.value_of("new"), options.value_of("--new-associations"),
          options.value_of("--new-qos")};
}

LoadedStudy load_compare(const StudyOptions& options, const ScenarioSources& sources) {
  return load_compared_sites(sites_in(options), sources);
}

void do_compare(Session& session) {
  const SiteChange change = run_compare(session.study, session.runner);
  session.finish(compare_report(session.runner, sites_in(session.options), change), summary_of(session.runner, change),
                 change.sweep.findings, [&](OutputFolder& folder) {
                   write_tables(session.runner, folder);
                   write_account_pages(session.runner, change, folder);
                 });
}

}  // namespace

StudyKind compare_study() {
  return {.description = "Say what a change of configuration would do",
          .example = "compare site new.conf --out out\n  tercel compare old.conf new.conf --trace sacct.txt",
          .flags = {{"old", "TEXT", "A slurm.conf, a site file or a folder of `tercel collect`"},
                    {"new", "TEXT", "Another. A bare slurm.conf keeps the old one's tables and hardware"},
                    {"--new-associations", "FILE", "The new one's, if they differ"},
                    {"--new-qos", "FILE", "The new one's, if they differ"}},
          .takes_platform = false,
          .load = load_compare,
          .run = do_compare};
}

}  // namespace tercel
