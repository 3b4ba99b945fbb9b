#pragma once

#include "sim/learning/occupancy.h"

namespace tercel {

/// A limit on what one user may run in one region, inferred from the level at which jobs waited although there was
/// room.
struct UserCap {
  enum Measure { kOnJobs, kOnCores, kOnGpus, kMeasureCount };

  uint32_t region = 0;
  Measure measure = kOnJobs;
  double most = 0;
  /// kNoName if it is every user's, except those that were seen above it.
  NameId user = kNoName;
  std::vector<NameId> except;
  /// The users that were stopped at it, and for how long in all.
  int users = 0;
  Duration blocked{};
  /// When it began, if that was within the log.
  std::optional<Time> from;
  /// A cap on another measure that would have stopped them in just the same way.
  std::optional<std::pair<Measure, double>> alike;
};

/// docs/learning.md has the rules.
std::vector<UserCap> caps_of(const Occupancy& occupancy);

/// By stay: whether its start brought its user up to one of the caps, in which case it may have waited for that cap.
std::vector<bool> capped_stays(const Occupancy& occupancy, const std::vector<UserCap>& caps);

}  // namespace tercel
