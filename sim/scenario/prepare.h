#pragma once

#include "sim/contention/contention.h"
#include "sim/projection/project.h"

namespace tercel {

struct LoadedScenario;

/// A scenario validated, its trace read and its jobs projected: all that a replay needs.
struct Prepared {
  Platform platform;
  Trace trace;
  Projected projected;
  AssumedLimit assumed_limit = AssumedLimit::kRoundedUp;
  UnknownWork unknown_work = UnknownWork::kBandwidth;
  std::string telemetry_hash;
  /// None where it is the platform itself.
  std::optional<Platform> recorded_on;
  std::optional<ContentionSettings> contention;
  /// The jobs where they were recorded, if their contention there must be found.
  Jobs recorded_jobs;
};

enum class Purpose {
  kReplay,
  /// The jobs stay as they were recorded, and no limit rejects one.
  kBill,
};

Prepared prepare(const LoadedScenario& scenario, Purpose purpose);

}  // namespace tercel
