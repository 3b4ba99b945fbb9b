#include "sim/studies/procure/judge.h"

namespace tercel {
namespace {

/// Scores, and amounts of work, that differ by less than this share are equal.
constexpr double kTie = 1e-3;
/// A site that leaves less than this undone keeps up with its demand; the rest is jobs that straddle the window's ends.
constexpr double kKeepsUp = 0.01;

}  // namespace

Judge::Judge(const Market& market) : market_(market) {
  is_against_nothing_ = std::ranges::any_of(market.purchase().offers(), [](const config::Offer& offer) {
    return offer.nodes().empty() && offer.retires().empty();
  });
}

Standing Judge::standing_of(const Bid& bid, const World& world, const Value& value, const Value& unchanged) const {
  const config::PurchaseLimits& limits = market_.purchase().limits();
  const Value against = is_against_nothing_ ? Value() : unchanged;
  Standing standing{value, value.lifetime_cost() - against.lifetime_cost(), value.work - against.work,
                    breaches_of(market_, bid, world)};
  check_spending(limits, value, standing.lifetime_cost, standing.breaches);
  const bool keeps_up =
      !is_against_nothing_ && unchanged.most_unmet_share < kKeepsUp && standing.added_work < kKeepsUp * against.work;
  if (keeps_up) standing.added_work = std::min(standing.added_work, 0.0);
  if (limits.must_add_work() && standing.added_work <= kTie * against.work)
    standing.breaches.push_back({keeps_up && value.work > (1 - kKeepsUp) * against.work
                                     ? "it adds no work, since the site keeps up with the expected demand"
                                     : "it adds no work"});
  return standing;
}

double Judge::score_of(const Standing& standing) const {
  switch (market_.purchase().objective()) {
    case config::Purchase::MOST_WORK:
      return standing.added_work;
    case config::Purchase::LEAST_WAIT:
      return -standing.value.queued_seconds;
    default:
      return standing.added_work > 0 ? -standing.cost_per_work() : -kUnlimited;
  }
}

std::vector<size_t> Judge::ranking_of(std::span<const Standing> standings) const {
  std::vector<size_t> ranking;
  for (size_t i = 0; i < standings.size(); ++i) {
    if (standings[i].breaches.empty()) ranking.push_back(i);
  }
  std::ranges::stable_sort(ranking, std::greater(), [&](size_t i) { return score_of(standings[i]); });
  if (ranking.empty()) return ranking;
  const double best = score_of(standings[ranking[0]]);
  const auto tied =
      std::ranges::find_if(ranking, [&](size_t i) { return score_of(standings[i]) < best - kTie * std::abs(best); });
  std::stable_sort(ranking.begin(), tied,
                   [&](size_t a, size_t b) { return standings[a].lifetime_cost < standings[b].lifetime_cost; });
  return ranking;
}

}  // namespace tercel
