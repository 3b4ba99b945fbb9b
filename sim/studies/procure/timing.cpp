#include "sim/studies/procure/timing.h"

#include "sim/studies/costs.h"

namespace tercel {
namespace {

/// New nodes for each old one; none unless they can take nearly all the work that was recorded on those.
std::optional<double> nodes_for_one(const JobMix& mix, int recorded_type, const Item& item,
                                    const Assumptions& assumptions) {
  constexpr double kLeastShare = 0.9;
  double all = 0;
  double taken = 0;
  double needed = 0;
  for (const JobMix::Class& one : mix.classes) {
    if (one.recorded_type != recorded_type) continue;
    all += one.work;
    const auto choice = std::ranges::find(one.choices, &item, &JobMix::Choice::item);
    if (choice == one.choices.end()) continue;
    taken += one.work;
    needed += choice->as_recorded + choice->projected / assumptions.speeds[item.index];
  }
  return taken > kLeastShare * all ? std::optional(needed / taken) : std::nullopt;
}

/// Both are as busy as the old nodes are today.
Renewal renewal_by(const Item& old, const Item& item, double nodes, double busy, double price_fall,
                   const Assumptions& assumptions) {
  const config::Costs& costs = assumptions.costs;
  const auto kwh_of = [&](const Item& one, double count) {
    return count * std::lerp(one.idle_watts, one.modelled_watts, busy) * kHoursInYear / 1e3 * costs.pue();
  };
  const double old_kwh = kwh_of(old, old.type.count);
  const double new_kwh = kwh_of(item, nodes);
  const auto replacing_in = [&](int year) {
    const double price = assumptions.prices[item.index] * std::pow(1 - price_fall, year - item.years.from);
    return new_kwh * costs.price_per_kwh() + nodes * (price_with_network(item, price, costs) / annuity_of(costs) +
                                                      yearly_upkeep(item.description, price, costs).total());
  };
  Renewal renewal{&old, &item, nodes,
                  old_kwh * costs.price_per_kwh() +
                      old.type.count * yearly_upkeep(old.description, assumptions.prices[old.index], costs).total(),
                  replacing_in(0)};
  for (int year = Renewal::kMostYears - 1; year >= item.years.from; --year) {
    if (replacing_in(year) < renewal.keeping_cost) renewal.year = year + 1;
  }
  if (new_kwh < old_kwh)
    renewal.break_even_kwh_price =
        std::max(0.0, costs.price_per_kwh() + (renewal.replacing_cost - renewal.keeping_cost) / (old_kwh - new_kwh));
  return renewal;
}

}  // namespace

std::vector<Renewal> renewals_of(const Market& market, const Assumptions& assumptions, const ReplayedBids& replayed) {
  const Yearly& today = replayed.prospects.back().mean[0];
  std::vector<Renewal> renewals;
  for (const Item& old : market.owned()) {
    const auto recorded = std::ranges::find(market.weights(), old.type.name, &std::pair<std::string, double>::first);
    const double busy = std::min(1.0, today.held[old.index] / (old.type.count * kHoursInYear));
    std::vector<Renewal> ways;
    for (size_t i = 0; i < replayed.prospects.size(); ++i) {
      for (const auto& [item, count] : replayed.prospects[i].bid.added) {
        if (!replayed.mixes[i] || !item->is_bought() || item->needs_port) continue;
        if (const auto nodes = nodes_for_one(*replayed.mixes[i], static_cast<int>(recorded - market.weights().begin()),
                                             *item, assumptions))
          ways.push_back(
              renewal_by(old, *item, *nodes * old.type.count, busy, market.purchase().price_fall(), assumptions));
      }
    }
    if (!ways.empty())
      renewals.push_back(std::ranges::min(
          ways, {}, [](const Renewal& way) { return std::pair(std::fmin(way.year, kUnlimited), way.replacing_cost); }));
  }
  return renewals;
}

std::optional<Postponement> postpone(Trials& trials, const Bid& leader) {
  const Market& market = trials.market();
  const Assumptions& stated = trials.stated();
  if (!market.purchase().has_price_fall() || stated.years() == 1 || value_of(leader, stated, {}).price_of_nodes == 0)
    return std::nullopt;
  Bid later = market.a_year_later(leader);
  // Where the aim is to get most for a budget, the same money buys more nodes.
  if (const auto aim = market.purchase().objective();
      aim == config::Purchase::MOST_WORK || aim == config::Purchase::LEAST_WAIT) {
    Bid more = later;
    for (auto& [item, count] : more.added)
      count = item->is_bought() ? static_cast<int>(count / later.price_factor + 1e-9) : count;
    if (breaches_of(market, more, stated).empty()) later = more;
  }
  const std::vector<Standing> standings =
      standings_of(market, trials.replay_under({leader, later}, stated, "Waiting a year"), stated);
  const Contest contest = contest_of(market, stated, standings);
  std::vector<size_t> both = contest.contenders;
  std::erase(both, 2);
  return {
      {later, standings[0], standings[1], !both.empty() && contest.leaders(standings, both) == std::vector<size_t>{1}}};
}

}  // namespace tercel
