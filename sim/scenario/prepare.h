#pragma once

#include "sim/projection/project.h"

namespace tercel {

struct LoadedScenario;

/// A scenario validated, its trace read and its jobs projected: all that a replay needs.
struct Prepared {
  Platform platform;
  Trace trace;
  Projected projected;
  AssumedLimit assumed_limit = AssumedLimit::kRoundedUp;
};

enum class Purpose {
  kReplay,
  /// The jobs stay as they were recorded, and no limit rejects one.
  kBill,
};

Prepared prepare(const LoadedScenario& scenario, Purpose purpose);

}  // namespace tercel
