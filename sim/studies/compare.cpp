#include "sim/studies/compare.h"

#include "base/text.h"
#include "platforms/build.h"
#include "platforms/sources.h"
#include "sim/scenario/site_folder.h"
#include "sim/studies/workload_defaults.h"

namespace tercel {
namespace {

bool is_folder(const std::string& name) {
  return find_named(built_in_platforms(), name) < 0 && std::filesystem::is_directory(name);
}

/// A bare slurm.conf takes from `home` what the site knows beside it.
ScenarioSources sources_of(const std::string& site, ScenarioSources home, Findings& findings) {
  if (is_folder(site)) return with_configuration_in(site, std::move(home));
  home.site_file = std::exchange(home.platform, site);
  const auto extended = home.site_file.empty() ? std::nullopt : site_file_over(home.site_file, site);
  if (extended && !extended->node_types().empty() && !findings.has(Finding::Code::kSiteFileKept))
    findings.note(Finding::Code::kSiteFileKept, {}, {home.site_file});
  return home;
}

config::Platform completed_platform(const ScenarioSources& sources) {
  LoadedScenario scenario = load_study(sources).scenario;
  complete(scenario);
  scenario.locations.explain([&] { build_platform(scenario.message.platform(), FieldPath("platform")); });
  return scenario.message.platform();
}

/// Its accounts, associations, QOS and licences, as a finding would word them.
std::set<std::string> names_in(const config::Platform& platform) {
  std::set<std::string> names;
  for (const config::Account& account : platform.accounts()) {
    names.insert("the account " + lower(account.name()));
    for (const config::Account::User& user : account.users())
      names.insert(lower(user.name()) + " in " + lower(account.name()));
  }
  for (const config::Qos& qos : platform.qos()) names.insert("the QOS " + lower(qos.name()));
  for (const config::Limit& limit : platform.limits()) {
    if (limit.name().starts_with("license/")) names.insert(limit.name());
  }
  return names;
}

/// A replay lets a job name what the site does not describe, so one that was taken away would seem to change nothing.
void stop_at_names_gone(const config::Platform& before, const config::Platform& after, const Trace& trace,
                        Sweep& sweep) {
  constexpr size_t kMostNamed = 5;
  std::set<std::string> gone = names_in(before);
  for (const std::string& name : names_in(after)) gone.erase(name);
  // Without any tables, Slurm asks nothing of a job's account or QOS.
  if (after.accounts().empty() && after.qos().empty())
    std::erase_if(gone, [](const std::string& name) { return !name.starts_with("license/"); });
  if (gone.empty()) return;
  std::set<std::string> named;
  double jobs = 0;
  for (const Job& job : trace.jobs) {
    const Ask& ask = trace.ask_of(job);
    const std::string account = lower(trace.names[job.account]);
    std::vector<std::string> own{"the account " + account, lower(trace.names[job.user]) + " in " + account,
                                 "the QOS " + lower(trace.names[ask.qos])};
    for (const std::string_view item : split(trace.names[ask.counted], ',')) own.emplace_back(split(item, '=')[0]);
    const auto missing = std::ranges::find_if(own, [&](const std::string& name) { return gone.contains(name); });
    if (missing == own.end()) continue;
    ++jobs;
    if (named.size() < kMostNamed) named.insert(*missing);
  }
  if (jobs == 0) return;
  sweep.findings.add({Finding::Code::kNamesGone, Severity::kStop, {jobs}, {named.begin(), named.end()}});
  sweep.incomparable.insert(1);
}

}  // namespace

LoadedStudy load_compared_sites(const ComparedSites& sites, ScenarioSources sources) {
  Findings findings;
  sources.platform_flag = "compare";
  if (sites.before.empty() || sites.after.empty()) throw InputError("the name of a configuration is empty");
  const bool has_home = !sources.platform.empty();
  const bool is_recorded_after =
      !has_home && !is_folder(sites.before) && is_folder(sites.after) && sources.traces.empty();
  const ScenarioSources given = sources;
  if (!has_home && (is_folder(sites.before) || is_recorded_after)) {
    sources.site = is_recorded_after ? sites.after : sites.before;
    sources = with_site(sources);
  }
  ScenarioSources before = sources_of(sites.before, sources, findings);
  if (!has_home && !given.associations.empty()) before.associations = given.associations;
  if (!has_home && !given.qos.empty()) before.qos = given.qos;
  ScenarioSources home = before;
  if (!home.site_file.empty()) home.platform = std::exchange(home.site_file, {});
  ScenarioSources after = sources_of(sites.after, home, findings);
  if (!sites.new_associations.empty()) after.associations = sites.new_associations;
  if (!sites.new_qos.empty()) after.qos = sites.new_qos;

  LoadedStudy study = load_study(before);
  study.findings = findings;
  config::Scenario& scenario = study.scenario.message;
  if (scenario.workload().trace().empty() && !scenario.workload().has_profile())
    throw InputError("compare needs jobs: give --trace or --site, or a collected folder as OLD");
  if (!study.message.variants().empty() || !study.message.axes().empty())
    throw InputError("--set", "compare has two variants of its own; for more, use `tercel sweep`");
  study.message.set_baseline("old");
  study.message.add_variants()->set_name("old");
  config::Edit& edit = *study.message.add_variants();
  edit.set_name("new");
  *edit.mutable_platform() = completed_platform(after);
  if (is_recorded_after && !scenario.workload().has_recorded_on())
    *scenario.mutable_workload()->mutable_recorded_on() = edit.platform();
  return study;
}

SiteChange run_compare(LoadedStudy& study, Runner& runner) {
  choose_replicates(runner, study.message, 5);
  SiteChange change{differences_between(runner.unedited().message.platform(), study.message.variants(1).platform()),
                    run_sweep(study, runner)};
  runner.require(0);
  runner.require(1);
  change.sweep.findings.add(study.findings);
  for (const Finding& finding : change.effect().findings) {
    const bool is_of_figures =
        finding.code == Finding::Code::kUsersAdapted || finding.code == Finding::Code::kWorkNotRun;
    if (!is_of_figures && !change.sweep.findings.has(finding.code)) change.sweep.findings.add(finding);
  }
  stop_at_names_gone(runner.unedited().message.platform(), study.message.variants(1).platform(),
                     runner.trace_of(runner.unedited()), change.sweep);
  // There is no choice among variants here.
  std::erase_if(change.sweep.findings,
                [](const Finding& finding) { return finding.code == Finding::Code::kChoiceHolds; });
  return change;
}

}  // namespace tercel
