#include "sim/studies/procure/ranking.h"

#include <numeric>

namespace tercel {
namespace {

constexpr double kHour = 3600;

double wait_shortfall(const Standing& standing, const Standing& best) {
  return (standing.value.queued_seconds - best.value.queued_seconds) / (standing.value.queued_seconds + kHour);
}

/// Until the work of some node type, of those that have much of it, passes what the site can do of it.
double headroom_of(const Prospect& prospect, const Assumptions& assumptions, const Value& value) {
  if (value.years_met < assumptions.years()) return value.years_met;
  const std::vector<double>& saturated = prospect.stages.back().saturated;
  if (saturated.empty()) return NAN;
  const Yearly::ByType& asked = prospect.mean[0].asked;
  const double all = std::inner_product(asked.begin(), asked.end(), assumptions.weights.begin(), 0.0);
  double load = kUnlimited;
  for (size_t type = 0; type < asked.size(); ++type) {
    if (asked[type] * assumptions.weights[type] > Standing::kLeastShareInHeadroom * all)
      load = std::min(load, saturated[type] / asked[type]);
  }
  return assumptions.growth == 0
             ? kUnlimited
             : std::max(1.0 * assumptions.years(), 1 + std::log(load) / std::log1p(assumptions.growth));
}

/// Keeps those that fall short of the greatest by no more than `allowed`.
template <class Merit, class Shortfall>
void keep_best(std::vector<size_t>& among, std::span<const Standing> standings, Merit merit, Shortfall shortfall,
               double allowed) {
  const Standing& best = standings[std::ranges::max(among, {}, [&](size_t i) { return merit(standings[i]); })];
  std::erase_if(among, [&](size_t i) { return shortfall(standings[i], best) > allowed; });
}

}  // namespace

Standing standing_of(const Market& market, const Prospect& prospect, const Value& value, const Value& unchanged) {
  static const Value kNothing;
  const Value& against = market.keeping() != nullptr ? kNothing : unchanged;
  Standing standing{value,
                    value.lifetime_cost() - against.lifetime_cost(),
                    value.work - against.work,
                    value.discounted_work - against.discounted_work,
                    value.meets_demand && !prospect.loses_work,
                    prospect.loses_work,
                    !prospect.bid.added.empty()};
  // What then seems to be added is only jobs that straddle the window's ends, unless the site rejects some today.
  if (against.meets_demand && standing.meets_demand &&
      std::abs(value.asked_work - against.asked_work) <= Contest::kTie * against.asked_work)
    standing.added_work = standing.discounted_added_work = 0;
  return standing;
}

Standing checked_standing_of(const Market& market, const Prospect& prospect, const Assumptions& assumptions,
                             const Value& unchanged) {
  const config::PurchaseLimits& limits = market.purchase().limits();
  const std::vector<Yearly> years = prospect.years_under(prospect.mean, assumptions);
  const Value value = value_of(prospect.bid, assumptions, years);
  Standing standing = prospect.is_replayed() ? standing_of(market, prospect, value, unchanged) : Standing{value};
  standing.breaches = prospect.breaches;
  standing.years = year_by_year(prospect.bid, assumptions, years);
  std::ranges::move(breaches_of(market, prospect.bid, assumptions), std::back_inserter(standing.breaches));
  if (!prospect.is_replayed()) return standing;
  standing.headroom = headroom_of(prospect, assumptions, value);
  check_spending(limits, value, standing.lifetime_cost, standing.years, standing.breaches);
  check_targets(market, standing.years, standing.breaches);
  if (limits.must_add_work() && standing.added_work <= Contest::kTie * (value.work - standing.added_work))
    standing.breaches.push_back({{Finding::Code::kAddsNoWork}});
  return standing;
}

std::vector<Standing> standings_of(const Market& market, std::span<const Prospect> prospects,
                                   const Assumptions& assumptions) {
  const Prospect& site = prospects.back();
  const Value unchanged = value_of(site.bid, assumptions, site.years_under(site.mean, assumptions));
  std::vector<Standing> standings;
  standings.reserve(prospects.size());
  for (const Prospect& prospect : prospects)
    standings.push_back(checked_standing_of(market, prospect, assumptions, unchanged));
  // Buying nothing is always possible, though it may miss a target.
  std::erase_if(standings.back().breaches,
                [](const Breach& breach) { return breach.reason.code != Finding::Code::kMissesTarget; });
  return standings;
}

double Contest::merit_of(const Standing& standing) const {
  if (by == By::kWork) return standing.discounted_added_work;
  if (by == By::kWaits) return -standing.value.queued_seconds;
  if (by == By::kCost) return -standing.lifetime_cost;
  return standing.discounted_added_work > 0 ? -standing.cost_per_work() : -kUnlimited;
}

double Contest::tie() const { return by == By::kWaits ? kTieInWaits : kTie; }

double Contest::shortfall(const Standing& standing, const Standing& best) const {
  const double own = merit_of(standing);
  const double most = merit_of(best);
  if (own >= most) return 0;
  if (own == -kUnlimited) return 1;
  // Where little is added, a hundredth of all the work is the measure.
  const double whole =
      by == By::kWork ? std::max(most, best.value.discounted_work / 100) : std::max(std::abs(own), std::abs(most));
  const double share = by == By::kWaits ? wait_shortfall(standing, best) : (most - own) / whole;
  return share <= tie() ? 0 : std::min(share, 1.0);
}

std::vector<size_t> Contest::leaders(std::span<const Standing> standings, std::vector<size_t> among) const {
  const auto keep_most = [&](auto merit) {
    keep_best(
        among, standings, merit,
        [&](const Standing& one, const Standing& best) {
          return merit(best) - merit(one) - 1e-9 * std::abs(merit(best));
        },
        0);
  };
  const auto any_of = [&](auto holds) {
    return std::ranges::any_of(among, [&](size_t i) { return holds(standings[i]); });
  };
  keep_best(
      among, standings, [&](const Standing& one) { return merit_of(one); },
      [&](const Standing& one, const Standing& best) { return shortfall(one, best); }, 0);
  if (among.size() == 1) return among;
  keep_most([](const Standing& one) { return one.loses_work ? 0.0 : 1.0; });
  keep_best(
      among, standings, [](const Standing& one) { return -one.value.queued_seconds; }, wait_shortfall, kTieInWaits);
  // Room for demand after the service life is no reason to buy, if the site does as well until then.
  if (!any_of([](const Standing& one) { return !one.adds_nodes || std::isnan(one.headroom); }))
    keep_most([&](const Standing& one) { return std::floor(std::min(one.headroom, most_headroom)); });
  keep_most([](const Standing& one) { return -one.lifetime_cost; });
  return among;
}

Contest contest_of(const Market& market, const Assumptions& assumptions, std::span<const Standing> standings) {
  Contest contest{.most_headroom = 2.0 * assumptions.years()};
  std::vector<size_t>& contenders = contest.contenders;
  for (size_t i = 0; i < standings.size(); ++i) {
    if (standings[i].breaches.empty() && (i + 1 < standings.size() || market.keeping() == nullptr))
      contenders.push_back(i);
  }
  // Giving up work makes what is left cheap.
  if (const double today = standings.back().value.work; standings.back().meets_demand)
    std::erase_if(contenders, [&](size_t i) { return standings[i].value.work < Contest::kLeastOfToday * today; });
  if (contenders.empty()) contenders.push_back(standings.size() - 1);
  const auto meets_demand = [&](size_t i) { return standings[i].meets_demand; };
  const config::Purchase::Objective objective = market.purchase().objective();
  contest.is_demand_met = std::ranges::count_if(contenders, meets_demand) > 1;
  if (objective == config::Purchase::LEAST_COST) {
    contest.by = Contest::By::kCost;
    contest.is_demand_met = false;
  } else if (objective == config::Purchase::LEAST_COST_PER_WORK &&
             (!contest.is_demand_met ||
              std::ranges::any_of(contenders, [&](size_t i) { return standings[i].added_work > 0; }))) {
    contest.by = Contest::By::kCostPerWork;
  } else if (objective == config::Purchase::LEAST_WAIT || contest.is_demand_met) {
    contest.by = Contest::By::kWaits;
    std::erase_if(contenders, [&](size_t i) {
      return objective == config::Purchase::LEAST_WAIT ? standings[i].loses_work : !meets_demand(i);
    });
    if (contenders.empty()) contenders.push_back(standings.size() - 1);
  }
  return contest;
}

std::vector<size_t> ranking_of(const Contest& contest, std::span<const Standing> standings, size_t most) {
  const size_t unchanged = standings.size() - 1;
  std::vector<size_t> rest = contest.contenders;
  std::erase(rest, unchanged);
  std::vector<size_t> ranking;
  while (!rest.empty() && ranking.size() < most) {
    const std::vector<size_t> leaders = contest.leaders(standings, rest);
    ranking.insert(ranking.end(), leaders.begin(), leaders.end());
    std::erase_if(rest, [&](size_t i) { return std::ranges::binary_search(leaders, i); });
  }
  std::ranges::stable_sort(
      rest, {}, [&](size_t i) { return std::pair(-contest.merit_of(standings[i]), standings[i].lifetime_cost); });
  ranking.insert(ranking.end(), rest.begin(), rest.end());
  rest.clear();
  for (size_t i = 0; i < unchanged; ++i) {
    if (standings[i].breaches.empty() && !std::ranges::binary_search(contest.contenders, i)) rest.push_back(i);
  }
  std::ranges::stable_sort(rest, {},
                           [&](size_t i) { return std::pair(-standings[i].added_work, standings[i].lifetime_cost); });
  ranking.insert(ranking.end(), rest.begin(), rest.end());
  return ranking;
}

}  // namespace tercel
