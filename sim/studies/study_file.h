#pragma once

#include "base/finding.h"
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
  /// A flag or setting with which the user changed the platform, or empty. A variant that replaces the platform would
  /// silently lose it, and so is refused.
  std::string platform_choice;
  /// The other fields that the study's file sets over its platform's base, which such a variant loses too.
  std::vector<std::string> platform_edits;
  /// What was assumed in reading it.
  Findings findings;
};

/// `sources.scenario` names a built-in study, a study file or a study's manifest, or is empty. The other flags edit its
/// scenario, and a setting may name a field of either.
LoadedStudy load_study(const ScenarioSources& sources);

bool replaces_platform(const config::Edit& edit);

/// An edit, and its path within the study.
using EditAtPath = std::pair<const config::Edit*, FieldPath>;
/// In order, except that a new platform or profile comes first, so that it undoes no other edit.
void apply_edits(const std::vector<EditAtPath>& edits, const LoadedStudy& study, LoadedScenario& scenario);

}  // namespace tercel
