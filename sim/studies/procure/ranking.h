#pragma once

#include "sim/studies/procure/limits.h"

namespace tercel {

/// One bid against the unchanged site, or against nothing where keeping the site is itself an offer.
struct Standing {
  /// A node type with less of the work than this does not limit the headroom.
  static constexpr double kLeastShareInHeadroom = 0.05;

  Value value;
  double lifetime_cost = NAN;
  double added_work = NAN;
  double discounted_added_work = NAN;
  /// In every year it does nearly all that is asked, and it loses none of what the site runs.
  bool meets_demand = false;
  bool loses_work = false;
  bool adds_nodes = false;
  /// Years from now until demand outgrows it. Infinite if demand does not grow, and NaN if it is not known.
  double headroom = NAN;
  /// Empty if it is feasible.
  std::vector<Breach> breaches;
  std::vector<PlanYear> years;

  [[nodiscard]] double cost_per_work() const {
    return discounted_added_work > 0 ? lifetime_cost / discounted_added_work : NAN;
  }
};

/// Without its headroom, its years or any breach.
Standing standing_of(const Market& market, const Prospect& prospect, const Value& value, const Value& unchanged);
/// For a prospect that has no replays, only what needs none is filled in.
Standing checked_standing_of(const Market& market, const Prospect& prospect, const Assumptions& assumptions,
                             const Value& unchanged);
/// By the mean of each one's replicates. The last prospect is the unchanged site's.
std::vector<Standing> standings_of(const Market& market, std::span<const Prospect> prospects,
                                   const Assumptions& assumptions);

/// What decides between bids, and which of them can win. docs/buying.md has the rules.
struct Contest {
  enum class By { kWork, kCostPerWork, kWaits, kCost };
  /// Amounts of work, and costs of it, that differ by less than this share are equal.
  static constexpr double kTie = 1e-3;
  /// So are waits that differ by less than this share of the longer and an hour: three minutes, if both are short.
  static constexpr double kTieInWaits = 0.05;
  /// Where the site meets its demand today, an offer must do this share of its work to contend.
  static constexpr double kLeastOfToday = 0.95;

  By by = By::kWork;
  /// Several meet all demand.
  bool is_demand_met = false;
  std::vector<size_t> contenders;
  /// More years of headroom than these count for no more.
  double most_headroom = 0;

  /// More is better.
  [[nodiscard]] double merit_of(const Standing& standing) const;
  /// How much of the best's merit a bid misses, from 0 to 1. It is 0 if they tie.
  [[nodiscard]] double shortfall(const Standing& standing, const Standing& best) const;
  /// What missing only on headroom or cost counts for, which is the most that a tie may hide.
  [[nodiscard]] double tie() const;
  /// Of these bids, the ones that nothing beats. Ties go by waits, whole years of headroom, and cost.
  [[nodiscard]] std::vector<size_t> leaders(std::span<const Standing> standings, std::vector<size_t> among) const;
};

/// The last standing is the unchanged site's, which contends unless an offer stands for it.
Contest contest_of(const Market& market, const Assumptions& assumptions, std::span<const Standing> standings);

/// The feasible offers, best first, with the contenders before the others. Ties among the first `most` are settled.
std::vector<size_t> ranking_of(const Contest& contest, std::span<const Standing> standings, size_t most = 100);

}  // namespace tercel
