#pragma once

#include "sim/studies/comparison.h"

namespace tercel {

/// What a study's answer depends on. It decides which weaknesses of the evidence are notes, warnings or stops.
struct Reliance {
  /// It scales the trace up to years, as a purchase or a yearly cost does.
  bool spans_years = false;
  bool turns_on_waits = false;
  /// It depends on the speed, power or price of devices.
  bool turns_on_devices = false;
  bool buys_gpus = false;
  /// It buys, prices, limits or counts them.
  bool is_about_gpus = false;
  bool meets_targets = false;
  bool turns_on_bills = false;
};

/// Whether the jobs and the site can answer the question, with the findings of the baseline's first replay. `site` is
/// the completed scenario of the site as it is. If waits matter and the trace has starts, this replays a back-test.
Findings judge_evidence(Runner& runner, const LoadedScenario& site, const Comparison& baseline,
                        const Reliance& reliance);

/// Warns of variants that failed, and of those among `comparisons` that lose work or whose queues keep growing.
Findings judge_replays(const Runner& runner, const std::vector<const Comparison*>& comparisons);

/// The devices of its nodes that were made up, because the site does not say what they are.
std::vector<std::string> stand_ins_of(const config::Platform& platform);

}  // namespace tercel
