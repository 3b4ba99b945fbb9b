#pragma once

#include "sim/scenario/load.h"

namespace tercel {

/// What `--scheduler` takes: this program's own policies, and then those built in.
std::vector<std::string> scheduler_names();
/// Applies `--scheduler` and `--policy`.
void choose_scheduler(const ScenarioSources& sources, LoadedScenario& loaded);
/// After a `command` or a `policy` has been set: it is the scheduler, in place of any other.
void choose_custom(LoadedScenario& loaded, bool is_command);

/// A command that has no folder yet runs in this one.
void resolve_policy(config::Scheduler& scheduler, const std::string& folder);
/// Hashes this program for a C++ policy, or the files that a command names.
void fingerprint_policy(config::Scheduler& scheduler);

}  // namespace tercel
