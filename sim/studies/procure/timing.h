#pragma once

#include "sim/studies/procure/ranking.h"
#include "sim/studies/procure/replayed_bids.h"

namespace tercel {

/// Keeping one of the site's node types, against replacing it by new nodes that do the same work.
struct Renewal {
  static constexpr int kMostYears = 15;

  const Item* old = nullptr;
  /// Of those on offer, the one with which that pays soonest.
  const Item* replacement = nullptr;
  /// How many new nodes do the work of all the old ones.
  double nodes = 0;
  /// For the first year: power and upkeep, and for new nodes their price over the service life too.
  double keeping_cost = 0;
  double replacing_cost = 0;
  /// The first year, from 1, in which keeping costs more. NaN if that is not within kMostYears.
  double year = NAN;
  /// Above this price of a kWh, keeping costs more in the first year. NaN if the new nodes draw no less.
  double break_even_kwh_price = NAN;
};

/// For each type whose work the new nodes of some bid could take.
std::vector<Renewal> renewals_of(const Market& market, const Assumptions& assumptions, const ReplayedBids& replayed);

/// The leader, against the same steps a year later.
struct Postponement {
  Bid bid;
  Standing now;
  Standing later;
  /// Waiting is better, by the study's objective.
  bool pays = false;
};

/// None unless the study states a fall in prices, and the leader buys something.
std::optional<Postponement> postpone(Trials& trials, const Bid& leader);

}  // namespace tercel
