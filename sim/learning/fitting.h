#pragma once

#include <functional>
#include <span>

#include "sim/learning/scoring.h"
#include "sim/learning/settings.h"

namespace tercel {

struct Fitted {
  FitSettings settings{};
  WaitScore score;
};

/// Replays each of these settings, in the round of that number.
using TrySettings = std::function<std::vector<WaitScore>(std::span<const FitSettings>, int round)>;

/// Runs a hill climb from each start, with two replays for each in a round, and returns the best fit of each climb. A
/// climb keeps near the hold factor that it started with, so that the fits differ in how they explain the waits.
std::vector<Fitted> search_settings(const SettingSpace& space, std::span<const FitSettings> starts, int rounds,
                                    uint64_t seed, const TrySettings& replay);

/// The distinct ones that fit about as well as the best, best first.
std::vector<Fitted> good_fits(std::vector<Fitted> fits);

}  // namespace tercel
