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
  uint64_t seed = 0;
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

/// A date on the trace's clock, or a length of time from its first submission.
Time time_in(const Trace& trace, const std::string& text);

Prepared prepare(const LoadedScenario& scenario, Purpose purpose);

}  // namespace tercel
