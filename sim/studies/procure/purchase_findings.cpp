#include "sim/studies/procure/purchase_findings.h"

#include "base/protobuf_lists.h"
#include "base/text.h"
#include "platforms/catalogue.h"
#include "platforms/slices.h"
#include "sim/scenario/own_timings.h"
#include "sim/studies/costs.h"
#include "sim/studies/evidence.h"

namespace tercel {
namespace {

using enum Finding::Code;

void judge_timings(const Market& market, const Item& item, const JobMix& jobs, Findings& findings) {
  for (const VendorTiming& timing : vendor_timings(market, item)) {
    const std::string app = code_timed_as(timing.offered.app(), market.models());
    const std::vector names{app, item.offer->name()};
    if (jobs.applications.contains(app)) {
      findings.note(kTimingTrusted, {significant(timing.speed_up(), 3)}, names);
    } else if (!timing.is_in_suite) {
      findings.warn(kTimingUnused, {}, names);
    }
  }
}

void judge_device(const Item& item, Findings& findings) {
  // Bytes for each FP32 operation. The built-in accelerators have several times as many.
  constexpr double kLeastBalance = 1e-3;
  if (item.type.accelerators.empty()) return;
  const Device& device = item.type.accelerators[0].device;
  if (find_element(item.offer->devices(), device.name) == nullptr) return;
  if (device.family.empty() && !item.offer->has_needs_port() && !item.needs_port)
    findings.warn(kNoFamily, {}, {device.name});
  if (device.bandwidth < kLeastBalance * device.fp32) findings.warn(kLittleBandwidth, {}, {device.name});
}

/// Catches a price that is in thousands, or is for all the nodes.
void judge_price(const Market& market, const Item& item, Findings& findings) {
  constexpr double kFar = 5;
  if (!item.is_quoted || !item.is_bought()) return;
  config::NodeType parts = item.description;
  parts.clear_price_usd();
  const double estimate = price_of(parts, market.description(), market.costs());
  // An offer may be of cards alone, so only their own prices are a floor.
  double cards = 0;
  for (const config::Accelerators& group : parts.accelerators())
    cards += cards_in(group) * element_named(market.description().devices(), group.device(), "device").price_usd();
  // The estimate is better where the cards have a price.
  if (item.price < cards / kFar || (parts.count() > 1 && item.price > estimate * (cards > 0 ? kFar / 2 : kFar)))
    findings.warn(kOddPrice, {item.price, significant(estimate, 2)}, {item.offer->name()});
}

/// For a node that is priced from its parts.
void date_prices(const Market& market, const Item& item, Findings& findings) {
  if (item.description.has_price_usd() || item.is_rented) return;
  for (const std::string& name : {item.description.cpu(), item.device}) {
    const CatalogueRow* row = in_catalogue(name);
    if (row != nullptr && row->figure("price_usd") > 0 &&
        row->figure("price_usd") == element_named(market.description().devices(), name, "device").price_usd())
      findings.note(kPriceDated, {row->figure("price_usd")}, {name, (*row)["year"]});
  }
}

void judge_estimates(const Market& market, Findings& findings) {
  const config::PurchaseLimits& limits = market.purchase().limits();
  std::set<std::string> unquoted;
  std::set<std::string> unrated;
  for (const Item& item : market.offered()) {
    if (item.is_bought() && !item.is_quoted) unquoted.insert(item.offer->name());
    const config::Device& device = element_named(market.description().devices(), item.device, "device");
    if ((limits.has_power_kw() || limits.has_cooling_kw()) && basis_of(device, {"tdp_watts"}) == Basis::kAssumed)
      unrated.insert(item.device);
  }
  for (const Item& item : market.items()) date_prices(market, item, findings);
  if (!unquoted.empty()) findings.note(kPricesEstimated, {}, {unquoted.begin(), unquoted.end()});
  if (!unrated.empty()) findings.warn(kPowerGuessed, {}, {unrated.begin(), unrated.end()});
}

void judge_demand(const Procurement& procurement, Findings& findings) {
  std::vector<std::string> names;
  for (const size_t i : procurement.ranking) {
    if (i < procurement.offers.size() && procurement.at(i).standing.meets_demand)
      names.push_back(procurement.at(i).bid.name);
  }
  if (procurement.contest.is_demand_met)
    findings.note(kDemandIsMet, {procurement.unchanged.standing.meets_demand ? 1.0 : 0.0}, names);
  const Appraisal& leader = procurement.at(procurement.leader());
  const Value& value = leader.standing.value;
  if (!names.empty() && !leader.standing.meets_demand) {
    names.insert(names.begin(), leader.bid.name);
    findings.warn(kLeaderFallsShort, {significant(1 - value.work / value.asked_work, 2)}, names);
  }
  if (procurement.contest.by == Contest::By::kWaits &&
      procurement.market->purchase().objective() != config::Purchase::LEAST_WAIT) {
    const Appraisal& cheapest = procurement.at(std::ranges::min(
        procurement.contest.contenders, {}, [&](size_t i) { return procurement.at(i).standing.lifetime_cost; }));
    if (const double more = leader.standing.lifetime_cost - cheapest.standing.lifetime_cost; more > 0)
      findings.warn(kOnlyWaitsBought,
                    {significant(more, 3), cheapest.standing.value.queued_seconds, value.queued_seconds},
                    {leader.bid.name, cheapest.bid.name});
  }
  if (std::ranges::none_of(procurement.offers, &Appraisal::is_feasible)) findings.warn(kNoOfferFeasible);
}

void judge_leader(const Procurement& procurement, Findings& findings) {
  constexpr double kLittleLess = 0.98;
  const Appraisal& leader = procurement.at(procurement.leader());
  constexpr double kLikely = 0.8;
  if (leader.is_feasible() && leader.target_chance < kLikely)
    findings.warn(kTargetUnsure, {std::round(100 * leader.target_chance) / 100}, {leader.bid.name});
  if (procurement.rival) {
    const Appraisal& rival = procurement.at(*procurement.rival);
    const bool is_twin = rival.regret == leader.regret && rival.chance == leader.chance;
    findings.add({is_twin ? kLeadersTie : kLeaderUnsure,
                  is_twin ? Severity::kNote : Severity::kWarning,
                  {std::round(100 * leader.chance) / 100, std::round(100 * rival.chance) / 100},
                  {leader.bid.name, rival.bid.name}});
  }
  if (const double share = leader.standing.value.work / procurement.unchanged.standing.value.work; share < kLittleLess)
    findings.warn(kLeaderDoesLess, {significant(share, 2)}, {leader.bid.name});
  for (const Appraisal& offer : procurement.offers) {
    const auto is_burst = [](const Bid::Nodes& nodes) { return nodes.item->type.burst_after > Duration(); };
    if (offer.idles_while_jobs_wait() && std::ranges::none_of(offer.bid.added, is_burst))
      findings.add({kNewNodesIdle,
                    &offer == &leader ? Severity::kWarning : Severity::kNote,
                    {offer.idle_share, offer.reach},
                    {offer.bid.name}});
  }
}

void judge_assumptions(const Procurement& procurement, Findings& findings) {
  constexpr double kMuchFixed = 0.05;
  const auto& winners = procurement.flips.winners_by_rule;
  for (size_t rule = 0; rule < winners.size(); ++rule) {
    if (!procurement.flips.flips_by_rule.at(rule)) continue;
    // The intervals of measured speeds are in the draws already, and the other rules are known to be worse.
    const bool is_background = procurement.stated.unknown_work == config::Projection::MEASURED;
    findings.add({kTurnsOnUnknownWork,
                  is_background ? Severity::kNote : Severity::kWarning,
                  {procurement.unmodelled_share, static_cast<double>(rule)},
                  {procurement.at(winners.at(rule)).bid.name}});
  }
  for (const Sensitivity& one : procurement.flips.sensitivities) {
    for (const auto& flip : one.flips) {
      if (flip && one.uncertainty.kind == Uncertainty::Kind::kTimeouts)
        findings.warn(kTurnsOnTimeouts, {procurement.jobs.timed_out_share, flip->value},
                      {procurement.at(flip->winner).bid.name});
    }
  }
  if (procurement.jobs.fixed_share > kMuchFixed) findings.note(kFixedLengthWork, {procurement.jobs.fixed_share});
}

}  // namespace

Findings judge_inputs(const Market& market, const JobMix& jobs) {
  Findings findings;
  for (const Item& item : market.offered()) {
    if (item.misfit) continue;
    judge_timings(market, item, jobs, findings);
    judge_device(item, findings);
    judge_price(market, item, findings);
    if (item.is_bought() && item.offer->has_rent_per_node_hour())
      findings.note(kBuysAndRents, {}, {item.offer->name()});
  }
  for (const config::DeviceMatch& match : market.purchase().matches())
    findings.note(kQuotedDevice, {match.guessed() ? 1.0 : 0.0}, {match.text(), match.device()});
  if (const auto& unused = market.purchase().unused_quote_columns(); !unused.empty())
    findings.note(kQuoteColumnsUnused, {}, {unused.begin(), unused.end()});
  if (market.purchase().has_quote_currency())
    findings.warn(kQuotesNotInDollars, {}, {market.purchase().quote_currency()});
  if (market.has_networks() && !market.contention().has_unknown_network_share())
    findings.warn(kNetworkShareAssumed, {market.contention().unknown_network_share()});
  if (const double price = market.costs().price_per_kwh(); price > 2) findings.warn(kOddEnergyPrice, {price});
  return findings;
}

Findings judge_purchase(Runner& runner, const Procurement& procurement, const Comparison& first_year) {
  const Market& market = *procurement.market;
  const bool buys_gpus =
      std::ranges::any_of(market.offered(), [](const Item& item) { return item.type.capacity[kGpus] > 0; });
  const bool turns_on_waits = procurement.contest.by == Contest::By::kWaits || !market.targets().empty();
  Findings findings = judge_evidence(runner, runner.unedited(), first_year,
                                     {.spans_years = true,
                                      .turns_on_waits = turns_on_waits,
                                      .turns_on_devices = true,
                                      .buys_gpus = buys_gpus,
                                      .is_about_gpus = buys_gpus,
                                      .meets_targets = true});
  findings.add(procurement.input_findings);
  judge_demand(procurement, findings);
  judge_assumptions(procurement, findings);
  judge_leader(procurement, findings);
  judge_estimates(market, findings);
  std::vector<const Comparison*> last_years{&*procurement.unchanged.last_year};
  for (const Appraisal& offer : procurement.offers) {
    const bool is_shown = &offer == &procurement.at(procurement.leader()) || offer.standing.loses_work;
    if (is_shown && offer.is_feasible() && offer.last_year->id != last_years[0]->id)
      last_years.push_back(&*offer.last_year);
  }
  for (Finding finding : judge_replays(runner, last_years)) {
    // Demand that outgrows a site is what a purchase is about, and spoils only a choice by waits.
    const bool spoils_choice =
        turns_on_waits && !procurement.at(procurement.leader()).last_year->growing_queues().empty();
    if (finding.code == kQueuesGrow && !spoils_choice) finding.severity = Severity::kNote;
    findings.add(finding);
  }
  return findings;
}

}  // namespace tercel
