#pragma once

#include "sim/studies/procure/trials.h"

namespace tercel {

/// How one assumption bears on the choice.
struct Sensitivity {
  /// A value at which another offer wins, or none does.
  struct Flip {
    double value = 0;
    std::optional<size_t> winner;
    /// By the replays themselves, or by arithmetic on them. Otherwise it is the fluid model's estimate.
    bool is_confirmed = false;
    /// The winner's nodes would then cost more than the limit.
    bool is_over_budget = false;
    /// The `--set` that tries it.
    std::string setting;
  };
  std::string label;
  double value = 0;
  /// The range that was searched, and the 80% interval.
  std::array<double, 2> range{};
  std::array<double, 2> interval{};
  /// The winner's lead over the best other, as a share of its score, at each end of that interval.
  std::array<double, 2> leads{};
  /// Below its value, and above.
  std::array<std::optional<Flip>, 2> flips;
  /// From its value to the nearest flip, over the way to the interval's end there.
  double distance = kUnlimited;
};

struct Confidence {
  /// By trial.
  std::vector<double> chances;
  /// Those nearest to a flip come first, and then those that move the lead most.
  std::vector<Sensitivity> sensitivities;
  double lead = NAN;
  /// By `Projection.UnknownWork`.
  std::array<std::optional<size_t>, 3> winners_by_treatment;
  /// An offer that the winner cannot be told from.
  std::optional<size_t> rival;
};

/// `field` is of the nominal world, and has a winner.
Confidence confidence_in(const Market& market, Trials& trials, std::span<const BidTrial> field, uint64_t seed,
                         uint32_t confirmations);

}  // namespace tercel
