#include "sim/studies/study_file.h"

#include <filesystem>
#include <regex>

#include "base/config_edit.h"
#include "base/text.h"
#include "sim/scenario/manifest.h"
#include "sim/scenario/manifest.pb.h"
#include "sim/studies/partition_edits.h"
#include "sim/studies/procure/quotes_file.h"
#include "sim/studies/targets.h"

namespace tercel {
namespace {

namespace fs = std::filesystem;

constexpr uint32_t kMostReplicates = 10'000;

void take_quotes(LoadedStudy& study, const fs::path& folder) {
  if (!study.message.purchase().has_quotes()) return;
  config::Purchase& purchase = *study.message.mutable_purchase();
  read_quotes_file(folder / purchase.quotes(), purchase, study.locations);
  purchase.clear_quotes();
}

/// A study may compare any percentile without listing it.
void add_compared_percentile(LoadedStudy& study) {
  static const std::regex kKey(R"(p(\d{1,3}(\.\d{1,6})?)_(queued_s(\..{1,1000})?|completion_s))");
  std::smatch parts;
  if (!std::regex_match(study.message.compare(), parts, kKey) || parts[0] == kGroupMetrics[kP95Queued].key.data())
    return;
  const double percentile = parse_number(parts.str(1));
  if (std::ranges::count(study.scenario.message.percentiles(), percentile) == 0)
    study.scenario.message.add_percentiles(percentile);
}

LoadedStudy read_study(const std::string& name) {
  const Document document = find_document(name, built_in_studies(), "study");
  LoadedStudy study;
  if (is_manifest(document)) {
    const config::Manifest manifest = parse_manifest(document);
    if (!manifest.has_study()) throw InputError(document.origin, "is not a study's; give it to `tercel run`");
    study.message = manifest.study();
    study.locations.record(FieldPath(), document.origin, false);
    study.scenario = scenario_in(manifest, document.origin);
    keep_rules_of(manifest.version(), study.scenario.message);
    // A bundle's paths are relative.
    const fs::path folder = fs::absolute(name).parent_path();
    if (study.message.has_folder()) study.message.set_folder((folder / study.message.folder()).lexically_normal());
    resolve(study.scenario, folder);
    return study;
  }
  study.locations = parse_config(document, study.message, FieldPath());
  study.scenario = {study.message.scenario(), study.locations.within(FieldPath("scenario"))};
  if (study.message.scenario().platform().has_scheduler()) study.platform_choice = "the scenario's `scheduler`";
  if (const config::Platform& platform = study.message.scenario().platform(); platform.has_base()) {
    std::vector<const google::protobuf::FieldDescriptor*> fields;
    config::Platform::GetReflection()->ListFields(platform, &fields);
    for (const auto* field : fields) {
      if (field->name() != "base" && field->name() != "name") study.platform_edits.push_back(field->name());
    }
  }
  study.message.clear_scenario();
  if (find_named(built_in_studies(), name) < 0)
    study.message.set_folder((fs::absolute(name).parent_path() / study.message.folder()).lexically_normal());
  resolve(study.scenario, fs::path(document.origin).parent_path());
  take_quotes(study, fs::path(document.origin).parent_path());
  return study;
}

bool is_of_scenario(const std::string& setting) {
  const std::string first(trim(split(path_set_by(setting), '.')[0]));
  return first != "description" && config::Scenario::descriptor()->FindFieldByName(first) != nullptr;
}

void lay_over(const config::Scenario& edits, const FieldPath& path, const LoadedStudy& study, LoadedScenario& loaded) {
  config::Scenario& scenario = loaded.message;
  // A base would otherwise give only what the old one left out.
  if (edits.platform().has_base()) scenario.clear_platform();
  if (edits.workload().profile().has_base()) scenario.mutable_workload()->clear_profile();
  if (edits.workload().has_profile()) scenario.mutable_workload()->clear_trace();
  if (!edits.workload().trace().empty()) loaded.expected_trace_hashes.clear();
  overlay(scenario, edits);
  loaded.locations.overlay(study.locations.within(path));
  resolve(loaded, study.message.folder());
}

void refuse_to_lose_choice(const config::Edit& edit, const FieldPath& path, const LoadedStudy& study) {
  study.locations.explain([&] {
    if (replaces_platform(edit) && !study.platform_choice.empty())
      path.fail("its new platform would lose " + study.platform_choice + "; set that in the variants, or in an axis");
  });
}

/// Those parts of an edit that name a base, or the others.
void set_fields(const config::Edit& edit, const FieldPath& path, bool are_bases, const LoadedStudy& study,
                LoadedScenario& scenario) {
  const config::Scenario& over = edit.scenario();
  if (are_bases && edit.has_platform()) {
    *scenario.message.mutable_platform() = edit.platform();
    scenario.locations.forget(FieldPath("platform"));
    resolve(scenario, study.message.folder());
  }
  if (edit.has_scenario() && are_bases == (over.platform().has_base() || over.workload().profile().has_base()))
    lay_over(over, path / "scenario", study, scenario);
  study.locations.explain([&] {
    for (const std::string& setting : edit.set()) {
      if (sets_a_base(setting) == are_bases)
        (path / "set").blame([&] { set_in_scenario(scenario, setting, study.message.folder(), "set"); });
    }
  });
}

void edit_partitions(const config::Edit& edit, const FieldPath& path, const LoadedStudy& study,
                     LoadedScenario& scenario) {
  if (edit.move_nodes().empty() && edit.remove_partitions().empty()) return;
  complete(scenario);
  config::Platform& platform = *scenario.message.mutable_platform();
  study.locations.explain([&] {
    for (int i = 0; i < edit.move_nodes_size(); ++i)
      move_nodes(edit.move_nodes(i), (path / "move_nodes").element("", i), platform);
    for (const std::string& name : edit.remove_partitions())
      (path / "remove_partitions").blame([&] { remove_partition(name, platform); });
  });
}

}  // namespace

bool replaces_platform(const config::Edit& edit) {
  return edit.scenario().platform().has_base() || std::ranges::count(edit.set(), "platform.base", path_set_by) > 0;
}

LoadedStudy load_study(const ScenarioSources& sources) {
  LoadedStudy study = sources.scenario.empty() ? LoadedStudy() : read_study(sources.scenario);
  ScenarioSources flags = sources;
  flags.settings.clear();
  for (const std::string& setting : sources.settings) {
    if (setting.starts_with("scenario.")) {
      flags.settings.push_back(setting.substr(setting.find('.') + 1));
    } else if (is_of_scenario(setting)) {
      flags.settings.push_back(setting);
    } else {
      set_field(study.message, setting, study.locations);
      take_quotes(study, "");
    }
  }
  for (const std::string& setting : flags.settings) {
    if (path_set_by(setting).starts_with("platform.") && !sets_a_base(setting))
      study.platform_choice = "--set " + printable(setting);
  }
  if (!(flags.scheduler + flags.policy).empty())
    study.platform_choice = flags.policy.empty() ? "--scheduler" : "--policy";
  if (sources.scenario.empty()) {
    study.scenario = open_scenario(flags);
  } else {
    apply_sources(flags, study.scenario);
  }
  add_compared_percentile(study);
  study.scenario.message.mutable_window();
  study.locations.explain([&] {
    check_config(study.message, FieldPath());
    complete_targets(study.message);
    if (study.message.replicates() < 1 || study.message.replicates() > kMostReplicates)
      FieldPath("replicates").fail("`replicates` must be from 1 to 10,000");
    for (int i = 0; i < study.message.groups_size(); ++i) {
      if (study.message.groups(i).name().empty()) FieldPath("groups").element("", i).fail("a group needs a `name`");
    }
  });
  return study;
}

void apply_edits(const std::vector<EditAtPath>& edits, const LoadedStudy& study, LoadedScenario& scenario) {
  for (const auto& [edit, path] : edits) {
    refuse_to_lose_choice(*edit, path, study);
    set_fields(*edit, path, true, study, scenario);
  }
  for (const auto& [edit, path] : edits) {
    set_fields(*edit, path, false, study, scenario);
    edit_partitions(*edit, path, study, scenario);
  }
}

}  // namespace tercel
