#pragma once

#include "sim/studies/procure/valuation.h"

namespace tercel {

/// A limit that is not met.
struct Breach {
  std::string reason;
  /// What is asked for over what is allowed; infinite where that has no meaning.
  double excess = kUnlimited;
};

/// What a bid's nodes take of the machine room, in the limits' scope and on their basis.
struct Footprint {
  double power_kw = 0;
  double heat_kw = 0;
  double racks = 0;
};
Footprint footprint_of(const Market& market, const Bid& bid);

/// Those that no replay is needed to find.
std::vector<Breach> breaches_of(const Market& market, const Bid& bid, const World& world);

/// Adds those of the limits on money that need its replayed costs.
void check_spending(const config::PurchaseLimits& limits, const Value& value, double lifetime_cost,
                    std::vector<Breach>& breaches);

}  // namespace tercel
