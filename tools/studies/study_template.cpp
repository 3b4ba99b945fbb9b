#include "tools/studies/study_template.h"

#include <fmt/format.h>

#include <filesystem>

#include "base/output_file.h"
#include "sim/scenario/load.h"

namespace tercel {
namespace {

namespace fs = std::filesystem;

/// A file in the study's folder is named from there, so that they can move together. Any other is named in full.
std::string reference_to(const std::string& name, const std::string& study) {
  if (!fs::is_regular_file(name)) return as_literal(name);
  const fs::path file = fs::absolute(name).lexically_normal();
  if (study.empty()) return as_literal(file.string());
  const fs::path within = file.lexically_relative(fs::absolute(study).lexically_normal().parent_path());
  // The dot keeps it from being taken for a built-in name.
  return as_literal((*within.begin() == ".." ? file : "." / within).string());
}

std::string scenario_text(const ScenarioSources& sources, const LoadedScenario& site, const std::string& more_workload,
                          const std::string& study) {
  const config::Workload& workload = site.message.workload();
  const auto line = [&](std::string_view opening, const std::string& name, std::string_view closing = "") {
    return name.empty() ? "" : fmt::format("  {}{}{}\n", opening, reference_to(name, study), closing);
  };
  std::string text =
      "scenario {\n" +
      line("platform { base: ", sources.platform,
           sources.scheduler.empty()
               ? " }"
               : " scheduler { kind: " + config::Scheduler::Kind_Name(site.message.platform().scheduler().kind()) +
                     " } }") +
      line("associations: ", sources.associations) + line("qos: ", sources.qos) + line("events: ", sources.events) +
      line("reservations: ", sources.reservations) + "  workload {\n";
  text += sources.traces.empty() ? fmt::format(
                                       "    # Synthetic jobs. For your own, put `trace: \"sacct.txt\"` in their "
                                       "place.\n    profile {{ base: {} }} jobs: {}\n",
                                       as_literal(workload.profile().name()), std::min(workload.jobs(), 30000U))
                                 : "";
  for (const std::string& trace : sources.traces) text += line("  trace: ", trace);
  if (workload.has_reading()) text += "    reading { " + workload.reading().ShortDebugString() + " }\n";
  return text + line("  recorded_on { base: ", sources.recorded_on, " }") + line("  telemetry: ", sources.telemetry) +
         more_workload + (sources.anonymise ? "  }\n  anonymise: true\n}\n" : "  }\n}\n");
}

}  // namespace

void write_new_file(const std::string& path, const std::string& text) {
  if (fs::exists(path)) throw InputError(path, "exists already; name a new file");
  OutputFile file(path);
  file.write(text);
  file.commit();
  fmt::print("Wrote {}\n", path);
}

void write_template(const StudyOptions& options, TemplateBody body) {
  ScenarioSources sources = options.sources;
  if (!sources.scenario.empty() || !sources.policy.empty() || !sources.settings.empty() || !sources.models.empty() ||
      std::ranges::count(sources.traces, "-") > 0)
    throw InputError(
        "--template takes a site and a trace file, and no study, --set, --policy or --models; `tercel show` prints a "
        "built-in study");
  if (sources.platform.empty() && sources.traces.empty()) sources.platform = "kestrel";
  const LoadedScenario site = load_scenario(sources);
  if (site.message.workload().trace().empty() && !site.message.workload().has_profile())
    throw InputError("--template needs --trace for this site: its `sacct` history, or another trace");
  std::string workload;
  const std::string rest = body(site, workload);
  const std::string text = scenario_text(sources, site, workload, options.out) + rest;
  if (options.out.empty()) return fmt::print("{}", text);
  write_new_file(options.out, text);
}

}  // namespace tercel
