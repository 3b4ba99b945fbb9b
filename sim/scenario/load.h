#pragma once

#include <string>

#include "base/config_file.h"
#include "base/pseudonyms.h"
#include "sim/scenario/scenario.pb.h"
#include "sim/scenario/scenario_sources.h"

namespace tercel {

EmbeddedFiles built_in_scenarios();

/// A scenario that stands alone: bases are resolved and defaults written in. It is not yet validated.
struct LoadedScenario {
  config::Scenario message;
  Locations locations;
  /// The hashes that the inputs had when a manifest was written; otherwise empty.
  std::vector<std::string> expected_trace_hashes;
  std::string expected_telemetry_hash;
  std::string expected_policy;
  /// The version that wrote the manifest, if it is not this one.
  std::string other_version;
  UserKey key;
  /// The files of sacctmgr's tables that the scenario named, which any platform that replaces its own is given too.
  std::string associations_file;
  std::string qos_file;
  std::string events_file;
  std::string reservations_file;
};

LoadedScenario load_scenario(const ScenarioSources& sources);

/// One with only a trace, and how to read it.
LoadedScenario load_workload(const ScenarioSources& sources);

// The steps of `load_scenario`, for a study, which edits a scenario between them. Paths are relative to `folder`.

/// Every step but the last, which is `complete`. The result may lack a platform.
LoadedScenario open_scenario(const ScenarioSources& sources);
/// Replaces each base, and sacctmgr's tables, by what they name.
void resolve(LoadedScenario& loaded, const std::string& folder);
/// The flags and settings. `has_platform` says that `sources.platform` has been read already.
void apply_sources(const ScenarioSources& sources, LoadedScenario& loaded, bool has_platform = false);
std::string_view path_set_by(const std::string& setting);
/// Such a setting replaces the whole platform or profile, and so goes before all others.
bool sets_a_base(const std::string& setting);
/// One `PATH=VALUE`. Errors name `source`.
void set_in_scenario(LoadedScenario& loaded, const std::string& setting, const std::string& folder,
                     std::string_view source);
/// Gives the platforms their pseudonyms, if the scenario asks for them.
void anonymise(config::Scenario& scenario, const UserKey& key);
/// Writes the defaults and pseudonyms in.
void complete(LoadedScenario& loaded);

}  // namespace tercel
