#pragma once

#include <optional>
#include <string>

#include "sim/scenario/manifest.pb.h"

namespace tercel {

/// Takes out where the scenario's files are, which decides no result.
void forget_paths(config::Scenario& scenario);

/// The part of a study's manifest that decides its replays. Input files are known by their hashes, and not their paths.
config::Manifest identity_of(config::Manifest manifest);

/// The first field in which two identities are of different studies. Their versions do not count, and nor do built-in
/// models that the `earlier` lacks.
std::optional<std::string> difference_between(config::Manifest earlier, config::Manifest now);

}  // namespace tercel
