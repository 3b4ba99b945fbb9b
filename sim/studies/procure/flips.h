#pragma once

#include "sim/studies/procure/decision.h"
#include "sim/studies/procure/trials.h"

namespace tercel {

/// How one uncertainty bears on the choice.
struct Sensitivity {
  /// A value at which another offer is recommended, and is better by more than the noise between replicates.
  struct Flip {
    double value = 0;
    /// A prospect, which may be the unchanged site's.
    size_t winner = 0;
    /// By replays at that value, or by arithmetic on the replays. Otherwise it is interpolated between replays.
    bool is_confirmed = false;
    /// The leader's nodes would then cost more than the limit.
    bool is_over_budget = false;
    /// No offer would then meet the targets, and nor would the site as it is.
    bool misses_targets = false;
  };
  Uncertainty uncertainty;
  double value = 0;
  /// The 80% interval, and the leader's lead at each of its ends.
  std::array<double, 2> interval{};
  std::array<double, 2> leads{};
  /// Below its value, and above.
  std::array<std::optional<Flip>, 2> flips;

  /// How far the nearest flip is from its value, where 1 is the end of the 80% interval.
  [[nodiscard]] double distance() const;
};

struct Flips {
  /// Those nearest to a flip come first, and then those that move the lead most.
  std::vector<Sensitivity> sensitivities;
  /// The leader's lead over the next best, as a share of the greater merit, with everything as stated.
  double lead = 0;
  /// For each `Projection.UnknownWork`: the prospect that would be recommended, and whether that is another than the
  /// leader, and better by more than noise.
  std::array<size_t, kUnknownWorkCount> winners_by_rule{};
  std::array<bool, kUnknownWorkCount> flips_by_rule{};
};

/// Finds, for each uncertainty, the values at which another offer would win. Of the flips that rest on interpolation,
/// the nearest `confirmations` are replayed, and are moved or dropped if the replay does not bear them out.
Flips find_flips(Trials& trials, std::span<const Prospect> prospects, std::span<const Uncertainty> uncertainties,
                 const Draws& draws, const Decision& decision, uint32_t confirmations);

}  // namespace tercel
