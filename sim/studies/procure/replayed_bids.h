#pragma once

#include "sim/studies/procure/trials.h"

namespace tercel {

/// Some bids, replayed. Mixes and prospects are by bid, with the unchanged site's last.
struct ReplayedBids {
  /// None for a bid that is too far from the limits to be worth replaying.
  std::vector<std::optional<JobMix>> mixes;
  std::vector<Uncertainty> uncertainties;
  std::vector<Prospect> prospects;
};

/// Finds what is uncertain about these bids, and replays each as stated and at the ends of that.
ReplayedBids replay_bids(Trials& trials, const std::vector<Bid>& bids);

}  // namespace tercel
