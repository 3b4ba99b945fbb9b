#include "sim/studies/procure/replayed_bids.h"

#include "sim/studies/procure/limits.h"

namespace tercel {
namespace {

std::vector<std::optional<JobMix>> job_mixes_of(const Trials& trials, std::span<const Bid> bids) {
  // One that is only somewhat too dear is replayed too, since another price may let it win.
  constexpr double kMostExcess = 4;
  std::vector<std::optional<JobMix>> mixes(bids.size());
  mixes.emplace_back(trials.job_mix(trials.market().unchanged()));
  for (size_t i = 0; i < bids.size(); ++i) {
    if (worst_excess(breaches_of(trials.market(), bids[i], trials.stated())) >= kMostExcess) continue;
    try {
      mixes[i] = trials.job_mix(bids[i]);
    } catch (const InputError&) {
      mixes[i].emplace();  // Its replays will fail in the same way, and be reported then.
    }
  }
  return mixes;
}

UncertaintyScope uncertainty_scope_of(const Trials& trials, std::span<const Bid> bids,
                                      std::span<const std::optional<JobMix>> mixes) {
  UncertaintyScope scope{.has_timeouts = mixes.back()->projects_timeouts, .most_load = trials.most_load()};
  for (size_t i = 0; i < bids.size(); ++i) {
    if (!mixes[i]) continue;
    scope.has_timeouts = scope.has_timeouts || mixes[i]->projects_timeouts;
    for (const auto& [item, count] : bids[i].added) {
      const double spread = mixes[i]->spread_on(*item);
      if (spread > 0 && spread > scope.errors[item->device].spread())
        scope.errors[item->device] = mixes[i]->errors.at(item);
    }
  }
  return scope;
}

}  // namespace

ReplayedBids replay_bids(Trials& trials, const std::vector<Bid>& bids) {
  ReplayedBids replayed{job_mixes_of(trials, bids)};
  replayed.uncertainties =
      uncertainties_of(trials.market(), trials.stated(), bids, uncertainty_scope_of(trials, bids, replayed.mixes));
  replayed.prospects = trials.replay_offers(bids, replayed.mixes, replayed.uncertainties);
  return replayed;
}

}  // namespace tercel
