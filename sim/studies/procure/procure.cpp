#include "sim/studies/procure/procure.h"

#include <fmt/format.h>

#include <numeric>
#include <set>

#include "sim/studies/costs.h"
#include "sim/studies/procure/input_notes.h"

namespace tercel {
namespace {

constexpr int kMostRounds = 8;
constexpr int kMostGaps = 3;

bool can_be_built(const Market& market, const Bid& bid) {
  for (size_t i = market.own_items(); i < bid.counts.size(); ++i) {
    if (bid.counts[i] > 0 && !market.items()[i].misfit.empty()) return false;
  }
  return true;
}

double worst_excess(const Appraisal& offer) {
  double worst = 0;
  for (const Breach& breach : offer.standing.breaches) worst = std::max(worst, breach.excess);
  return worst;
}

}  // namespace

std::string Appraisal::reason() const {
  std::vector<std::string> reasons(standing.breaches.size());
  std::ranges::transform(standing.breaches, reasons.begin(), &Breach::reason);
  return fmt::format("{}", fmt::join(reasons, "; "));
}

bool Appraisal::idles_while_jobs_wait() const {
  constexpr double kMuch = 0.25;
  return last_year && (*last_year)["new_idle_while_jobs_wait"].own.mean() > kMuch;
}

Procurement::Procurement(LoadedStudy& study, Runner& runner)
    : market(study, runner),
      trials(market, runner, World(market, study.scenario.message.projection().unknown_work())),
      runner_(runner) {
  runner.measure_with(
      [this](const Prepared& prepared) { return std::make_unique<WorkMeter>(prepared, market.weights()); });
  study.locations.explain([&] {
    gather();
    refuse_if_hopeless();
    replay_offers();
  });
  const auto peak_for_money = [](const Appraisal& offer) {
    return offer.is_feasible() && offer.standing.value.capital > 0 ? offer.peak / offer.standing.value.capital : 0;
  };
  if (const auto most = std::ranges::max_element(offers, {}, peak_for_money); peak_for_money(*most) > 0)
    by_peak = most - offers.begin();
  compare_with_renting();
  notes = notes_on_inputs(market, trials.fluid_of(unchanged.bid, trials.nominal().unknown_work));
  unmodelled_share = unchanged.last_year.value()["unmodelled_share"].own.mean();
  fixed_share = trials.fluid_of(unchanged.bid, trials.nominal().unknown_work).fixed_share();
  if (!best) return;
  // Confirming a flip takes about as many replays as the offers did.
  constexpr double kManyJobs = 200'000;
  const bool is_large = (*unchanged.last_year)["jobs_read"].own.mean() * study.message.replicates() > kManyJobs;
  const uint32_t confirmations = market.purchase().has_confirmed_flips() ? market.purchase().confirmed_flips()
                                 : is_large                              ? 0
                                                                         : 3;
  confidence = confidence_in(market, trials, field_, runner.seed_of(0), confirmations);
  for (size_t i = 0; i < confidence.chances.size(); ++i) offers[i].chance = confidence.chances[i];
}

void Procurement::gather() {
  for (const Item& item : market.items()) {
    if (item.offer != nullptr && item.misfit.empty()) vendor_corrections(market, item);
  }
  for (const config::Offer& offer : market.purchase().offers()) offers.push_back({market.bid_of(offer)});
  if (market.purchase().has_catalogue()) {
    search.emplace(market, trials);
    for (const size_t design : search->finalists())
      offers.push_back({.bid = search->bid_of(search->designs()[design]), .design = design});
    for (const Bid& bid : search->refused()) offers.push_back({bid});
  }
  for (Appraisal& offer : offers) {
    if (offer.bid.name == market.unchanged().name ||
        std::ranges::count(offers, offer.bid.name, [](const Appraisal& other) { return other.bid.name; }) > 1)
      FieldPath("purchase").fail("the name " + in_quotes(offer.bid.name) + " is taken; give the offer another");
    offer.standing = {.value = value_of(market, offer.bid, trials.nominal(), {}),
                      .lifetime_cost = NAN,
                      .added_work = NAN,
                      .breaches = breaches_of(market, offer.bid, trials.nominal())};
    offer.scores = scores_of(market, offer.bid);
  }
  if (offers.empty()) FieldPath("purchase.catalogue").fail("no mix of the lots can be bought");
}

void Procurement::refuse_if_hopeless() const {
  if (std::ranges::any_of(offers, &Appraisal::is_feasible)) return;
  const Appraisal& nearest = *std::ranges::min_element(offers, {}, worst_excess);
  FieldPath("purchase.limits")
      .fail(fmt::format("nothing meets the limits. The nearest miss is {}: {}", in_quotes(nearest.bid.name),
                        nearest.reason()));
}

std::vector<size_t> Procurement::worth_trying(size_t leader, const Standing& standing, int round,
                                              std::span<const size_t> tried) const {
  std::set<size_t> more;
  const auto add = [&](const std::vector<size_t>& designs) {
    std::ranges::copy_if(designs, std::inserter(more, more.end()),
                         [&](size_t design) { return std::ranges::count(tried, design) == 0; });
  };
  // The screen may favour the wrong mix, so the gaps about the leader are halved.
  if (const auto gap = round < kMostGaps ? search->unexplored_near(leader, tried) : std::nullopt) more.insert(*gap);
  // The screen only guesses how full nodes can be kept, and so just how many meet the demand.
  const bool is_short = standing.value.most_unmet_share > 1e-3;
  if (!is_short || market.purchase().objective() != config::Purchase::MOST_WORK) add(search->one_lot_from(leader, -1));
  if (is_short || market.purchase().objective() != config::Purchase::MOST_WORK) add(search->one_lot_from(leader, 1));
  return {more.begin(), more.end()};
}

void Procurement::replay_offers() {
  // One that is only too dear is replayed too, since another price may let it win.
  const auto is_replayed = [&](const Appraisal& offer) {
    return can_be_built(market, offer.bid) && worst_excess(offer) < 4;
  };
  auto replayed = std::stable_partition(offers.begin(), offers.end(), is_replayed) - offers.begin();
  std::vector<Standing> standings;
  for (int round = 0; round <= kMostRounds; ++round) {
    std::vector<Bid> bids;
    std::vector<size_t> tried;
    for (const Appraisal& offer : std::span(offers).first(replayed)) {
      bids.push_back(offer.bid);
      if (offer.design) tried.push_back(*offer.design);
    }
    field_ = trials.replay(bids, trials.nominal(), "Replaying the offers");
    standings = trials.standings_of(field_, trials.nominal());
    const std::vector<size_t> ranking = trials.judge().ranking_of(standings);
    best = ranking.empty() ? std::nullopt : std::optional(ranking[0]);
    const std::vector<size_t> more = best && offers[*best].design && round < kMostRounds
                                         ? worth_trying(*offers[*best].design, standings[*best], round, tried)
                                         : std::vector<size_t>();
    for (const size_t next : more) {
      const Bid bid = search->bid_of(search->designs()[next]);
      offers.insert(offers.begin() + replayed++, {.bid = bid, .scores = scores_of(market, bid), .design = next});
    }
    if (more.empty()) break;
  }

  std::vector<VariantId> saturated;
  for (const BidTrial& trial : field_)
    saturated.push_back(runner_.variants()[trial.variants[0]].error.empty() ? trials.saturate(trial.bid)
                                                                            : trial.variants[0]);
  runner_.run("Saturating each");
  unchanged = {field_.back().bid, {value_of(market, field_.back().bid, trials.nominal(), field_.back().years)}};
  appraise(field_.back(), saturated.back(), unchanged);
  for (size_t i = 0; i < standings.size(); ++i) {
    if (runner_.variants()[field_[i].variants[0]].error.empty()) {
      offers[i].standing = standings[i];
      appraise(field_[i], saturated[i], offers[i]);
    } else {
      offers[i].standing.breaches = field_[i].breaches;
    }
  }
  for (Appraisal& offer : offers) {
    offer.footprint = footprint_of(market, offer.bid);
    offer.peak = peak_of(market, offer.bid);
  }
}

void Procurement::appraise(const BidTrial& trial, VariantId saturated, Appraisal& offer) {
  const World& world = trials.nominal();
  const Value& value = offer.standing.value;
  std::array<Sample, 4> samples;
  auto& [costs, works, differences, waits] = samples;
  for (size_t i = 0; i < trial.replicates.size(); ++i) {
    const Standing one =
        trials.judge().standing_of(trial.bid, world, value_of(market, trial.bid, world, trial.replicates[i]),
                                   value_of(market, field_.back().bid, world, field_.back().replicates[i]));
    costs.add(one.lifetime_cost);
    works.add(one.added_work);
    differences.add(one.lifetime_cost - one.added_work);
    waits.add(one.value.queued_seconds);
  }
  offer.added_work = works.estimate();
  offer.added_work.value = offer.standing.added_work;
  if (offer.standing.added_work > 0)
    offer.cost_per_work = offer.standing.lifetime_cost > 0 ? ratio_of(costs, works, differences) : Estimate();
  offer.cost_per_work.value = offer.standing.cost_per_work();
  offer.reach = trials.fluid_of(trial.bid, world.unknown_work).reach_of(trial.bid);
  offer.queued_seconds = waits.estimate();
  offer.last_year = compare(runner_, trial.variants.back(), field_.back().variants.back());
  offer.saturated_work = compare(runner_, saturated)["work_per_year"].own.mean() * world.years();
  const double new_nodes = std::accumulate(trial.bid.counts.begin() + static_cast<ptrdiff_t>(market.own_items()),
                                           trial.bid.counts.end(), 0.0);
  offer.new_utilisation = value.new_node_hours / (new_nodes * kHoursInYear * world.years());

  const Value& before = unchanged.standing.value;
  const auto years_to_repay = [&](double saved) {
    return saved > 0 && value.capital > 0 ? (value.capital + value.costs[kPorting]) / saved : NAN;
  };
  offer.energy_payback = years_to_repay(before.yearly_energy_cost - value.yearly_energy_cost);
  offer.payback = years_to_repay(before.yearly_cost - value.yearly_cost);
}

void Procurement::compare_with_renting() {
  const Value& before = unchanged.standing.value;
  const auto added_cost = [&](const Appraisal& offer) {
    return offer.standing.value.lifetime_cost() - before.lifetime_cost();
  };
  const auto added_work = [&](const Appraisal& offer) { return offer.standing.value.work - before.work; };
  double rented_price = kUnlimited;
  for (size_t i = 0; i < offers.size(); ++i) {
    if (!offers[i].last_year || offers[i].standing.value.costs[kRent] == 0 || added_work(offers[i]) <= 0) continue;
    if (const double price = added_cost(offers[i]) / added_work(offers[i]); price < rented_price)
      std::tie(rented_price, cheapest_rented) = std::pair(price, i);
  }
  for (Appraisal& offer : offers) {
    if (!cheapest_rented || !offer.last_year || offer.standing.value.costs[kRent] > 0 || added_work(offer) <= 0)
      continue;
    // Work and busy energy follow the new nodes' use, and all else is fixed.
    const double variable = offer.standing.value.costs[kBusyEnergy] - before.costs[kBusyEnergy];
    const double margin = rented_price * added_work(offer) - variable;
    offer.break_even_utilisation =
        margin > 0 ? std::max(0.0, offer.new_utilisation * (added_cost(offer) - variable) / margin) : kUnlimited;
  }
}

void Procurement::amend(VariantId id, int replicate, StudyRow& row) const {
  double wait = NAN;
  for (const BidTrial& trial : field_) {
    if (const auto found = trial.waits.find({id, replicate}); found != trial.waits.end()) wait = found->second;
  }
  add_figure(row, "common_mean_queued_s", "Mean time queued of the jobs that every offer ran", Metric::Unit::kSeconds,
             wait);
}

config::Platform Procurement::winning_platform() const {
  config::Platform platform =
      runner_.scenario_of(runner_.variants()[field_[best.value()].variants[0]]).message.platform();
  platform.set_description(fmt::format("{} with the offer {}", market.site().name, in_quotes(offers[*best].bid.name)));
  return platform;
}

}  // namespace tercel
