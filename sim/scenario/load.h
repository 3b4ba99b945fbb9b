#pragma once

#include <string>

#include "base/config_file.h"
#include "sim/scenario/scenario.pb.h"
#include "sim/scenario/scenario_sources.h"

namespace tercel {

EmbeddedFiles built_in_scenarios();

/// A scenario that stands alone: bases are resolved and defaults written in. It is not yet validated.
struct LoadedScenario {
  config::Scenario message;
  Locations locations;
  /// The hashes that the inputs had when a manifest was written; otherwise empty.
  std::string expected_trace_hash;
  std::string expected_telemetry_hash;
  /// The version that wrote the manifest, if it is not this one.
  std::string other_version;
};

LoadedScenario load_scenario(const ScenarioSources& sources);

}  // namespace tercel
