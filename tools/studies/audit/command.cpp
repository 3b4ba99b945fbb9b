#include "sim/studies/tables.h"
#include "tools/cli/terminal.h"
#include "tools/studies/audit/report.h"
#include "tools/studies/audit/summary.h"
#include "tools/studies/session.h"

namespace tercel {
namespace {

LoadedStudy load_audit(const StudyOptions& /*options*/, const ScenarioSources& sources) {
  if (sources.scenario.empty() && sources.platform.empty() && sources.traces.empty())
    throw InputError("audit needs --site or --trace");
  return load_study(sources);
}

void do_audit(Session& session) {
  if (std::ranges::count(session.study.scenario.message.workload().trace(), "-") > 0)
    throw InputError("with a platform, an audit reads its trace twice; give a file in place of standard input");
  const RecordAudit record = audit_record(session.study, session.runner.unedited());
  const RemedyTrials trials = try_remedies(session.study, session.runner, record);
  Findings findings = record.findings;
  findings.add(trials.findings);
  // The audit itself says how idle they are.
  std::erase_if(findings, [](const Finding& finding) { return finding.code == Finding::Code::kIdleGpus; });
  session.finish(audit_report(session.study.message, record, &session.runner, &trials, findings),
                 summary_of(record, findings.has(Severity::kStop) ? nullptr : &trials), findings,
                 [&](OutputFolder& folder) {
                   write_tables(session.runner, folder);
                   write_waste(record, folder.add("waste.csv"));
                 });
}

/// With no platform there is nothing to replay.
void audit_record_alone(const StudyOptions& options, LoadedStudy& study) {
  if (!options.out.empty()) {
    const std::filesystem::path out(options.out);
    if (holds_a_study(out) ||
        (std::filesystem::exists(out / "summary.json") && !std::filesystem::exists(out / "waste.csv")))
      throw InputError(out, "holds other results, which this would replace; choose another --out");
    refuse_to_replace(out / "report.html", Report::kMark);
    refuse_to_replace(out / "waste.csv", "by,name,jobs,");
  }
  const RecordAudit record = audit_record(study, study.scenario);
  publish(options, audit_report(study.message, record, nullptr, nullptr, record.findings),
          json_text(summary_of(record, nullptr), record.findings),
          [&](OutputFolder& folder) { write_waste(record, folder.add("waste.csv")); });
  end_with(record.findings, options.is_strict);
}

}  // namespace

StudyKind audit_study() {
  return {.heading = kWhatToBuy,
          .description = "Total what is held and not used, and try remedies",
          .example = "audit --site site --out out\n  tercel audit --trace sacct.txt --telemetry gpus.csv",
          .is_asked_by = [](const config::Study& study) { return study.has_audit(); },
          .load = load_audit,
          .run = do_audit,
          .run_without_platform = audit_record_alone};
}

}  // namespace tercel
