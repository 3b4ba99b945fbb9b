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

/// Searches from each start, with two tries for each in a round, and returns the best that each search found. Each
/// stays near its start's share of holds, or without any, so that the fits stay unlike.
std::vector<Fitted> search_settings(const SettingSpace& space, std::span<const FitSettings> starts, int rounds,
                                    uint64_t seed, const TrySettings& replay);

/// The distinct ones that fit about as well as the best, best first.
std::vector<Fitted> good_fits(std::vector<Fitted> fits);

}  // namespace tercel
