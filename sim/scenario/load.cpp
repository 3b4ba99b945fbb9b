#include "sim/scenario/load.h"

#include <algorithm>
#include <filesystem>

#include "base/config_edit.h"
#include "base/text.h"
#include "models/library.h"
#include "platforms/defaults.h"
#include "platforms/slurm/import.h"
#include "platforms/sources.h"
#include "sim/scenario/manifest.h"
#include "workloads/generator.h"

namespace tercel {
namespace {

namespace fs = std::filesystem;

const char* const kDefaultScenario = "kestrel";

void import_tables(config::Scenario& scenario, const fs::path& folder) {
  if (!scenario.has_platform()) throw InputError("associations and QOS need a platform to belong to");
  const auto path_of = [&](const std::string& name) { return name.empty() ? name : (folder / name).string(); };
  import_accounting(path_of(scenario.associations()), path_of(scenario.qos()), *scenario.mutable_platform());
  scenario.clear_associations();
  scenario.clear_qos();
}

void resolve(LoadedScenario& loaded, const std::string& folder) {
  config::Scenario& scenario = loaded.message;
  resolve_bases(*scenario.mutable_models(), FieldPath("models"), folder, loaded.locations);
  if (scenario.has_platform()) {
    lend_devices(scenario.models(), *scenario.mutable_platform());
    resolve_bases(*scenario.mutable_platform(), FieldPath("platform"), folder, loaded.locations);
  }
  if (scenario.has_associations() || scenario.has_qos()) import_tables(scenario, folder);
  if (!scenario.has_workload()) return;
  config::Workload& workload = *scenario.mutable_workload();
  if (workload.has_recorded_on()) {
    lend_devices(scenario.models(), *workload.mutable_recorded_on());
    resolve_bases(*workload.mutable_recorded_on(), FieldPath("workload.recorded_on"), folder, loaded.locations);
  }
  if (workload.has_telemetry())
    workload.set_telemetry(fs::absolute(fs::path(folder) / workload.telemetry()).lexically_normal());
  if (workload.has_trace()) {
    workload.clear_profile();
    workload.clear_jobs();
    if (workload.trace() != "-")
      workload.set_trace(fs::absolute(fs::path(folder) / workload.trace()).lexically_normal());
  } else if (workload.has_profile()) {
    resolve_bases(*workload.mutable_profile(), FieldPath("workload.profile"), folder, loaded.locations);
  }
}

void read_scenario(const std::string& name, LoadedScenario& loaded) {
  const Document document = find_document(name, built_in_scenarios(), "scenario");
  if (is_manifest(document)) {
    read_manifest(document, loaded);
  } else {
    loaded.locations = parse_config(document, loaded.message, FieldPath());
  }
  resolve(loaded, fs::path(document.origin).parent_path());
}

/// Without a trace, a built-in platform runs its own scenario, or else the profile of where the jobs are from.
void start_from_platform(const ScenarioSources& sources, LoadedScenario& loaded) {
  if (!sources.trace.empty()) {
    if (sources.platform.empty())
      throw InputError("--trace needs --platform: a built-in name, pool:N, a site file or a slurm.conf");
    return;
  }
  if (!sources.recorded_on.empty()) {
    if (find_named(built_in_profiles(), sources.recorded_on) >= 0)
      loaded.message.mutable_workload()->mutable_profile()->set_base(sources.recorded_on);
    return;
  }
  const std::string& name = sources.platform.empty() ? kDefaultScenario : sources.platform;
  if (find_named(built_in_scenarios(), name) >= 0) return read_scenario(name, loaded);
  if (find_named(built_in_profiles(), name) >= 0) loaded.message.mutable_workload()->mutable_profile()->set_base(name);
}

void apply_flags(const ScenarioSources& sources, LoadedScenario& loaded) {
  config::Scenario& scenario = loaded.message;
  // A built-in platform's own scenario has already described it.
  const bool is_described = sources.scenario.empty() && scenario.has_platform();
  if (!sources.platform.empty() && !is_described) {
    scenario.clear_platform();
    scenario.mutable_platform()->set_base(sources.platform);
    loaded.locations.forget(FieldPath("platform"));
    loaded.locations.record(FieldPath("platform.base"), "--platform", true);
  }
  if (!sources.trace.empty()) scenario.mutable_workload()->set_trace(sources.trace);
  for (const std::string& file : sources.models) {
    add_models_file(file, *scenario.mutable_models(), FieldPath("models"), loaded.locations);
  }
  if (!sources.telemetry.empty()) scenario.mutable_workload()->set_telemetry(sources.telemetry);
  if (!sources.recorded_on.empty()) {
    scenario.mutable_workload()->clear_recorded_on();
    scenario.mutable_workload()->mutable_recorded_on()->set_base(sources.recorded_on);
    loaded.locations.record(FieldPath("workload.recorded_on.base"), "--recorded-on", true);
  }
  if (!sources.associations.empty()) scenario.set_associations(sources.associations);
  if (!sources.qos.empty()) scenario.set_qos(sources.qos);
  if (sources.seed) scenario.set_seed(*sources.seed);
  resolve(loaded, "");
  if (!sources.scheduler.empty()) {
    const auto* kinds = config::Scheduler::Kind_descriptor();
    std::vector<std::string> names(kinds->value_count());
    for (int i = 0; i < kinds->value_count(); ++i) names[i] = lower(kinds->value(i)->name());
    if (std::ranges::count(names, lower(sources.scheduler)) == 0) {
      throw InputError("--scheduler", unknown_name("scheduler", sources.scheduler, names));
    }
    set_field(scenario, "platform.scheduler.kind=" + sources.scheduler, loaded.locations);
  }
}

}  // namespace

LoadedScenario load_scenario(const ScenarioSources& sources) {
  LoadedScenario loaded;
  config::Scenario& scenario = loaded.message;
  if (sources.scenario.empty()) {
    start_from_platform(sources, loaded);
  } else {
    read_scenario(sources.scenario, loaded);
  }
  apply_flags(sources, loaded);
  add_built_in_models(*scenario.mutable_models());
  for (const std::string& setting : sources.settings) {
    set_field(scenario, setting, loaded.locations);
    resolve(loaded, "");
    // `--trace` says where a manifest's trace is now; this asks for another.
    if (trim(setting).starts_with("workload.trace")) loaded.expected_trace_hash.clear();
    if (trim(setting).starts_with("workload.telemetry")) loaded.expected_telemetry_hash.clear();
  }
  scenario.set_seed(scenario.seed());
  loaded.locations.explain([&] {
    if (!scenario.has_platform()) FieldPath("platform").fail("the scenario has none; give one, or --platform");
    complete(*scenario.mutable_platform(), FieldPath("platform"));
    if (scenario.workload().has_recorded_on())
      complete(*scenario.mutable_workload()->mutable_recorded_on(), FieldPath("workload.recorded_on"));
    check_config(scenario, FieldPath());
  });
  return loaded;
}

}  // namespace tercel
