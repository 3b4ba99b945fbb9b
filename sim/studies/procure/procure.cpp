#include "sim/studies/procure/procure.h"

#include <fmt/format.h>

#include <numeric>

#include "base/text.h"
#include "sim/studies/costs.h"
#include "sim/studies/procure/purchase_findings.h"
#include "sim/studies/procure/replayed_bids.h"
#include "sim/studies/workload_defaults.h"

namespace tercel {
namespace {

/// The study's own offers and the catalogue's finalists, with what is known of each before any replay of it.
void gather_offers(Trials& trials, Procurement& result) {
  const Market& market = trials.market();
  std::vector<Appraisal>& offers = result.offers;
  for (const Item& item : market.offered()) {
    if (!item.misfit) vendor_timings(market, item);
  }
  for (const config::Offer& offer : market.purchase().offers()) offers.push_back({market.bid_of(offer)});
  if (market.purchase().has_catalogue()) {
    const Search& search = result.search.emplace(trials);
    for (const size_t design : search.finalists(trials))
      offers.push_back({.bid = search.bid_of(search.designs()[design]), .design = design});
    for (const Bid& bid : search.refused()) offers.push_back({bid});
  }
  if (offers.empty()) FieldPath("purchase.catalogue").fail("no mix of the lots can be bought");
  const Bid unchanged = market.unchanged();
  for (Appraisal& offer : offers) {
    if ((offer.bid.name == unchanged.name && !offer.bid.is_like(unchanged)) ||
        std::ranges::count(offers, offer.bid.name, [](const Appraisal& other) { return other.bid.name; }) > 1)
      FieldPath("purchase").fail("the name " + in_quotes(offer.bid.name) + " is taken; give the offer another");
    offer.standing = checked_standing_of(market, {offer.bid}, trials.stated(), {});
    offer.scores = scores_of(market, offer.bid);
    offer.footprint = footprint_of(market, offer.bid);
    offer.peak = peak_of(market, offer.bid);
  }
  result.unchanged.bid = unchanged;
  if (std::ranges::none_of(offers, &Appraisal::is_feasible)) {
    const Appraisal& nearest = *std::ranges::min_element(
        offers, {}, [](const Appraisal& offer) { return worst_excess(offer.standing.breaches); });
    throw NothingMeetsLimits{nearest.bid.name, nearest.standing.breaches};
  }
}

double saturated_work_of(const Prospect& prospect, const Assumptions& assumptions) {
  double work = 0;
  for (const auto& [years, site, saturated] : prospect.stages) {
    work += (std::min<double>(years.until, assumptions.years()) - years.from) *
            std::inner_product(saturated.begin(), saturated.end(), assumptions.weights.begin(), 0.0);
  }
  return work;
}

/// Nodes that are only added take no work away, and add no more than they do when their queue never empties.
Estimate within_possible_range(Estimate added, const Procurement& result, const Prospect& prospect,
                               const Prospect& site) {
  if (result.market->keeping() != nullptr || prospect.bid.kept != site.bid.kept || !prospect.bid.retirements.empty() ||
      prospect.loses_work)
    return added;
  added.low = std::max(added.low, std::fmin(0, added.recorded));
  const double most = saturated_work_of(prospect, result.stated) - saturated_work_of(site, result.stated);
  added.high = std::min(added.high, std::fmax(most, added.recorded));
  return added;
}

/// Each figure is that of the mean year, and its interval comes from the replicates.
void add_intervals(const Procurement& result, const Prospect& prospect, const Prospect& site, Replicates replicates,
                   double error_in_waits, Appraisal& offer) {
  Sample works(replicates, Sample::Kind::kDifference);
  Sample costs_of_work(replicates);
  Sample costs(replicates, Sample::Kind::kDifference);
  Compared waits(replicates);
  waits.own.allow_error(error_in_waits);
  for (size_t i = 0; i < prospect.replicates.size(); ++i) {
    const auto value = [&](const Prospect& one) {
      return value_of(one.bid, result.stated, one.years_under(one.replicates[i], result.stated));
    };
    const Value before = value(site);
    const Standing one = standing_of(*result.market, prospect, value(prospect), before);
    works.add(one.added_work);
    costs_of_work.add(one.cost_per_work());
    costs.add(one.lifetime_cost);
    waits.add(one.value.queued_seconds, before.queued_seconds);
  }
  const auto about = [](double value, const Estimate& interval) {
    if (!interval.has_interval() || std::isnan(value)) return Estimate{.value = value, .recorded = interval.recorded};
    return Estimate{value, std::min(value, interval.low), std::max(value, interval.high), interval.recorded};
  };
  offer.added_work = about(offer.standing.added_work, within_possible_range(works.estimate(), result, prospect, site));
  offer.lifetime_cost = about(offer.standing.lifetime_cost, costs.estimate());
  // Where a replicate adds no work, its cost has no bound.
  offer.cost_per_work = about(offer.standing.cost_per_work(),
                              costs_of_work.count() == works.count() ? costs_of_work.estimate() : Estimate());
  offer.queued_seconds = about(offer.standing.value.queued_seconds, waits.own.estimate());
  offer.queued_change = waits.change.estimate();
}

void appraise(const Runner& runner, const Procurement& result, const Prospect& prospect, const Prospect& site,
              Appraisal& offer) {
  const Value& value = offer.standing.value;
  const VariantId last = prospect.variants.back();
  const int years = result.stated.years();
  add_intervals(result, prospect, site, runner.kind_of_replicates(last), runner.error_in_waits(), offer);
  offer.last_year = compare(runner, last, site.variants.back());
  offer.saturated_work = saturated_work_of(prospect, result.stated);
  for (int i = 0; i < runner.replicates_of(last); ++i)
    offer.idle_share += runner.row(last, i)->purchase().idle_while_jobs_wait() / runner.replicates_of(last);
  double new_node_years = 0;
  for (const auto& [item, count] : offer.bid.added) {
    for (int year = 0; year < years; ++year) new_node_years += count * offer.bid.years_of(*item).share_of(year);
  }
  offer.new_utilisation = value.new_node_hours / (new_node_years * kHoursInYear);

  const Value& before = result.unchanged.standing.value;
  const auto years_to_repay = [&](double saved) {
    return saved > 0 && value.capital > 0 && prospect.stages.size() == 1
               ? (value.capital + value.costs[kPorting]) / saved
               : NAN;
  };
  offer.energy_payback = years_to_repay(before.yearly_energy_cost - value.yearly_energy_cost);
  offer.payback = years_to_repay(before.yearly_cost - value.yearly_cost);
}

void compare_with_renting(Procurement& result) {
  const Value& before = result.unchanged.standing.value;
  const auto added_cost = [&](const Appraisal& offer) {
    return offer.standing.value.lifetime_cost() - before.lifetime_cost();
  };
  const auto added_work = [&](const Appraisal& offer) {
    return offer.last_year ? offer.standing.discounted_added_work - result.unchanged.standing.discounted_added_work : 0;
  };
  double rented_price = kUnlimited;
  for (size_t i = 0; i < result.offers.size(); ++i) {
    const Appraisal& offer = result.offers[i];
    if (offer.standing.value.costs[kRent] == 0 || offer.standing.value.price_of_nodes > 0 || added_work(offer) <= 0)
      continue;
    if (const double price = added_cost(offer) / added_work(offer); price < rented_price)
      std::tie(rented_price, result.cheapest_rented) = std::pair(price, i);
  }
  for (Appraisal& offer : result.offers) {
    if (!result.cheapest_rented || offer.standing.value.costs[kRent] > 0 || added_work(offer) <= 0) continue;
    // Work and busy energy follow the new nodes' use, and all else is fixed.
    const double variable = offer.standing.value.costs[kBusyEnergy] - before.costs[kBusyEnergy];
    const double margin = rented_price * added_work(offer) - variable;
    offer.break_even_utilisation =
        margin > 0 ? std::max(0.0, offer.new_utilisation * (added_cost(offer) - variable) / margin) : kUnlimited;
  }
}

/// The offer with the most peak operations for its capital. Of equals, it is the one that ranks higher.
std::optional<size_t> best_by_peak(const Procurement& result) {
  const auto peak_for_money = [&](size_t i) {
    const double capital = result.at(i).standing.value.capital;
    return capital > 0 ? significant(result.at(i).peak / capital, 9) : 0;
  };
  const size_t most = std::ranges::max(result.ranking, {}, peak_for_money);
  return peak_for_money(most) > 0 ? std::optional(most) : std::nullopt;
}

/// The likeliest other, if it has over half the leader's chance.
std::optional<size_t> rival_in(const Decision& decision) {
  if (decision.ranking.size() < 2) return std::nullopt;
  const size_t likeliest =
      std::ranges::max(std::span(decision.ranking).subspan(1), {}, [&](size_t i) { return decision.chances[i]; });
  return 2 * decision.chances[likeliest] > decision.chances[decision.leader()] ? std::optional(likeliest)
                                                                               : std::nullopt;
}

uint32_t flips_to_confirm(const Procurement& result, uint32_t replicates) {
  // Confirming one takes about as many replays as two offers did.
  constexpr double kManyJobs = 200'000;
  const config::Purchase& purchase = result.market->purchase();
  if (purchase.has_confirmed_flips()) return purchase.confirmed_flips();
  return (*result.unchanged.last_year)["jobs_read"].own.mean() * replicates > kManyJobs ? 0 : 3;
}

/// For demand that grows to fill each site. Every offer then has a demand of its own, so two that meet theirs have not
/// done equal work; and every site misses its targets, so those tell no offers apart.
void disregard_demand_and_targets(std::span<Standing> standings) {
  for (Standing& offer : standings.first(standings.size() - 1)) offer.meets_demand = false;
  const auto is_of_target = [](const Breach& breach) { return breach.reason.code == Finding::Code::kMissesTarget; };
  for (Standing& standing : standings) std::erase_if(standing.breaches, is_of_target);
}

/// Replays the leading offers under the other scenarios of demand, and says whether the leader stays best.
Findings vary_demand(Trials& trials, Procurement& result) {
  constexpr size_t kMostVaried = 4;
  constexpr double kLeastShortfall = 0.03;
  std::vector<size_t> indices;
  std::vector<Bid> bids;
  for (const size_t index : result.ranking) {
    if (index == result.offers.size() || bids.size() == kMostVaried) continue;
    indices.push_back(index);
    bids.push_back(result.offers[index].bid);
  }
  indices.push_back(result.offers.size());
  const size_t leader = std::ranges::find(indices, result.leader()) - indices.begin();
  const std::string& name = result.at(result.leader()).bid.name;
  Findings findings;
  for (const auto& [scenario, prospects] : trials.replay_demand(bids, findings)) {
    OffersUnderDemand& outcome = result.demand.emplace_back(OffersUnderDemand{scenario, {}, result.leader()});
    // For the same jobs the whole study has spoken, with all its replicates and draws.
    if (scenario == DemandScenario::kSameJobs) {
      for (size_t i = 0; i < indices.size(); ++i) {
        if (prospects[i].is_replayed()) outcome.standings[indices[i]] = result.at(indices[i]).standing;
      }
      continue;
    }
    outcome.prospects = prospects;
    std::vector<Standing> standings = standings_of(trials.market(), prospects, result.stated);
    if (scenario == DemandScenario::kFillsCapacity) disregard_demand_and_targets(standings);
    for (size_t i = 0; i < indices.size(); ++i) {
      if (prospects[i].is_replayed()) outcome.standings[indices[i]] = standings[i];
    }
    const Contest contest = contest_of(trials.market(), result.stated, standings);
    const std::vector<size_t> leaders = contest.leaders(standings, contest.contenders);
    if (std::ranges::count(leaders, leader) > 0) continue;
    outcome.best = indices[leaders.at(0)];
    outcome.holds = std::ranges::count(contest.contenders, leader) > 0 &&
                    contest.shortfall(standings[leader], standings[leaders[0]]) < kLeastShortfall;
    if (!outcome.holds)
      findings.warn(Finding::Code::kChoiceTurnsOnDemand, {static_cast<double>(scenario)},
                    {name, result.at(outcome.best).bid.name});
  }
  if (result.demand.size() > 1 && std::ranges::all_of(result.demand, &OffersUnderDemand::holds))
    findings.note(Finding::Code::kChoiceHolds, {static_cast<double>(result.demand.size() - 2)}, {name});
  return findings;
}

Procurement procure(const std::shared_ptr<const Market>& market, Runner& runner) {
  Trials trials(market, runner);
  Procurement result{market, trials.stated()};
  gather_offers(trials, result);

  std::vector<Bid> bids(result.offers.size());
  std::ranges::transform(result.offers, bids.begin(), &Appraisal::bid);
  const ReplayedBids replayed = replay_bids(trials, bids);
  const auto& [mixes, uncertainties, prospects] = replayed;
  result.common_waits = trials.common_waits();

  const Prospect& site = prospects.back();
  const Draws draws(*market, prospects, uncertainties, runner.kind_of_replicates(site.variants[0]),
                    runner.seed_of({}, 0));
  const Decision decision = draws.decide(result.stated);
  // The unchanged site first, since the others are measured from it.
  for (size_t i = prospects.size(); i-- > 0;) {
    Appraisal& offer = i < result.offers.size() ? result.offers[i] : result.unchanged;
    offer.standing = decision.standings[i];
    if (!prospects[i].is_replayed()) continue;
    appraise(runner, result, prospects[i], site, offer);
    offer.reach = mixes[i]->reach;
    if (!market->targets().empty()) offer.target_chance = decision.target_chances[i];
    if (offer.is_feasible()) std::tie(offer.chance, offer.regret) = std::pair(decision.chances[i], decision.regrets[i]);
  }
  result.contest = decision.contest;
  result.ranking = decision.ranking;
  result.rival = rival_in(decision);
  result.by_peak = best_by_peak(result);
  compare_with_renting(result);
  result.renewals = renewals_of(*market, result.stated, replayed);
  result.postponement = postpone(trials, result.at(result.leader()).bid);
  result.flips = find_flips(trials, prospects, uncertainties, draws, decision,
                            flips_to_confirm(result, runner.study().message.replicates()));

  result.prospects = prospects;
  result.uncertainties = uncertainties;
  result.draws = draws.all(result.stated);
  result.jobs = *mixes.back();
  result.unmodelled_share = (*result.unchanged.last_year)["unmodelled_share"].own.mean();
  result.input_findings = judge_inputs(*market, result.jobs);
  result.findings = judge_purchase(runner, result, compare(runner, site.variants[0]));
  // The least cost is that of meeting a stated demand.
  if (!runner.study().message.vary_demand() || result.contest.by == Contest::By::kCost) {
    result.findings.note(Finding::Code::kDemandNotVaried);
  } else if (!runner.is_of_other_version() && !result.findings.has(Severity::kStop)) {
    result.findings.add(vary_demand(trials, result));
  }
  return result;
}

}  // namespace

Procurement run_procure(LoadedStudy& study, Runner& runner) {
  choose_replicates(runner, study.message, 5);
  config::Purchase& purchase = *study.message.mutable_purchase();
  const std::optional<Growth> growth =
      study.locations.explain([&] { return complete_growth(runner, purchase, FieldPath("purchase")); });
  if (growth && !purchase.has_growth_margin())
    purchase.set_growth_margin(std::round(100 * std::clamp((growth->high - growth->low) / 2, 0.05, 0.5)) / 100);
  const auto market = std::make_shared<const Market>(study, runner);
  Procurement result = study.locations.explain([&] { return procure(market, runner); });
  if (growth) result.findings.add(growth->finding());
  return result;
}

void add_common_wait(const Procurement& procurement, VariantId id, int replicate, StudyRow& row) {
  const auto found = procurement.common_waits.find({id, replicate});
  add_figure(row, "common_mean_queued_s", "Mean time queued of the jobs that every offer ran", Unit::kSeconds,
             found != procurement.common_waits.end() ? found->second : NAN);
}

config::Platform winning_platform(const Runner& runner, const Procurement& procurement) {
  const Appraisal& leader = procurement.at(procurement.leader());
  config::Platform platform = runner.scenario_of(runner.variants()[leader.last_year.value().id]).message.platform();
  platform.set_description(
      fmt::format("{} with the offer {}", procurement.market->site().name, in_quotes(leader.bid.name)));
  return platform;
}

}  // namespace tercel
