#pragma once

#include "sim/scenario/load.h"
#include "sim/scenario/study.pb.h"

namespace tercel {

EmbeddedFiles built_in_studies();

struct LoadedStudy {
  /// Without its scenario.
  config::Study message;
  Locations locations;
  /// Bases are resolved, but defaults are not yet written in, so that they follow from each variant's edits.
  LoadedScenario scenario;
};

/// `sources.scenario` names a built-in study, a study file or a study's manifest. The other flags edit its scenario,
/// and a setting may name a field of either.
LoadedStudy load_study(const ScenarioSources& sources);

/// `path` is the edit's within the study.
void apply_edit(const config::Edit& edit, const FieldPath& path, const LoadedStudy& study, LoadedScenario& scenario);

}  // namespace tercel
