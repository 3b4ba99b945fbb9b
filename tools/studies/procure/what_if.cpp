#include "tools/studies/procure/what_if.h"

#include <fmt/format.h>

#include "base/text.h"
#include "sim/studies/costs.h"
#include "sim/studies/targets.h"
#include "tools/report/study_blocks.h"
#include "tools/studies/procure/words.h"
#include "tools/summary/json.h"

namespace tercel {
namespace {

/// What decision.js calls the figures that an uncertainty moves.
std::vector<std::string> figures_moved_by(const Uncertainty& one) {
  using enum Uncertainty::Kind;
  static const std::map<Uncertainty::Kind, std::string> kNames{{kGrowth, "growth"},
                                                               {kLife, "life_years"},
                                                               {kPortedShare, "ported_share"},
                                                               {kPortingCost, "porting_cost"},
                                                               {kTimeouts, "timeouts"},
                                                               {kNetworkShare, "network_share"}};
  if (one.kind == kCost) return {one.field->name()};
  if (kNames.contains(one.kind)) return {kNames.at(one.kind)};
  std::vector<std::string> names;
  names.reserve(one.items.size());
  for (const Item* item : one.items)
    names.push_back(fmt::format("{}_{}", one.kind == kSpeed ? "speed" : "price", item->index));
  return names;
}

Json page_figures(const Market& market, const Assumptions& stated) {
  const config::Costs& costs = stated.costs;
  Json json{{"growth", stated.growth},
            {"life_years", stated.years()},
            {"ported_share", stated.ported_share},
            {"porting_cost", stated.porting_cost},
            {"timeouts", stated.timeouts_speed_up ? 1 : 0},
            {"network_share", stated.network_share},
            {"price_per_kwh", costs.price_per_kwh()},
            {"pue", costs.pue()},
            {"discount_rate", costs.discount_rate()},
            {"maintenance_share", costs.maintenance_share()},
            {"space_per_rack_year", costs.space_per_rack_year()},
            {"staff_per_node_year", costs.staff_per_node_year()},
            {"network_per_nic", costs.network_per_nic()}};
  for (size_t i = 0; i < stated.prices.size(); ++i) {
    json[fmt::format("price_{}", i)] = stated.prices[i];
    json[fmt::format("speed_{}", i)] = stated.speeds[i];
    json[fmt::format("unpriced_nics_{}", i)] =
        market.items()[i].adds_network ? market.items()[i].description.nics() : 0;
  }
  return json;
}

Json page_years(std::span<const Yearly> years) {
  const auto list = [](const Yearly::ByType& values) { return std::vector(values.begin(), values.end()); };
  Json json = Json::array();
  for (const Yearly& year : years) {
    json.push_back({{"joules", year.site_joules},
                    {"rentedJoules", year.rented_joules},
                    {"queued", year.queued_seconds},
                    {"done", list(year.done)},
                    {"asked", list(year.asked)},
                    {"held", list(year.held)},
                    {"inTime", list(year.in_time)}});
  }
  return json;
}

/// JSON has no infinity.
Json page_span(const YearSpan& years, Json json) {
  json.update({{"from", years.from}, {"until", std::min(years.until, 1e3)}});
  return json;
}

Json page_effects(const Prospect& prospect) {
  using enum Prospect::Effect::Of;
  static const std::map<Prospect::Effect::Of, std::string> kNames{
      {kPortedShare, "ported_share"}, {kTimeouts, "timeouts"}, {kSize, "size"}, {kNetworkShare, "network_share"}};
  Json json = Json::array();
  for (const Prospect::Effect& effect : prospect.effects) {
    // Neither the reader nor a draw changes that rule.
    if (effect.of == kUnknownWork) continue;
    json.push_back({{"of", effect.of == kSpeed ? fmt::format("speed_{}", effect.item->index) : kNames.at(effect.of)},
                    {"from", effect.from},
                    {"to", effect.to},
                    {"stage", effect.stage},
                    {"before", page_years(effect.before)},
                    {"after", page_years(effect.after)}});
  }
  return json;
}

Json page_prospect(const Procurement& procurement, const Prospect& prospect, bool is_site) {
  const Bid& bid = prospect.bid;
  std::vector<Breach> breaches = breaches_of(*procurement.market, bid, procurement.stated);
  const bool has_all_effects = is_site || breaches.empty();
  // The page checks those that depend on a price.
  std::erase_if(breaches, [](const Breach& breach) {
    return breach.reason.code == Finding::Code::kOverCapital || breach.reason.code == Finding::Code::kOverYearlyBudget;
  });
  breaches.insert(breaches.end(), prospect.breaches.begin(), prospect.breaches.end());
  Json json{{"name", is_site ? row_name_of(procurement, procurement.unchanged) : bid.name},
            {"breach", reason_of(breaches)},
            {"hasAllEffects", has_all_effects},
            {"losesWork", prospect.loses_work},
            {"loads", prospect.loads},
            {"lastYearsLoad",
             prospect.is_replayed() ? prospect.loads[prospect.variants.size() / prospect.stages.size() - 1] : 0},
            {"mean", page_years(prospect.mean)},
            {"effects", page_effects(prospect)}};
  for (const char* const list : {"nodes", "steps", "stages", "replicates"}) json[list] = Json::array();
  for (const auto& [item, count] : bid.all())
    json["nodes"].push_back(page_span(bid.years_of(*item), {{"item", item->index}, {"count", count}}));
  for (const auto& [offer, years] : bid.steps)
    json["steps"].push_back(page_span(years, {{"capital", offer->other_capital()}, {"yearly", offer->other_yearly()}}));
  for (const Prospect::Stage& stage : prospect.stages)
    json["stages"].push_back(page_span(stage.years, {{"saturated", stage.saturated}}));
  for (const Curve& curve : prospect.replicates) json["replicates"].push_back(page_years(curve));
  return json;
}

/// The first is for the same jobs.
Json page_demands(const Procurement& procurement) {
  Json json = Json::array();
  const auto add = [&](DemandScenario scenario, std::span<const Prospect> prospects) {
    Json& added = json.emplace_back(
        Json{{"label", demand_label(scenario)}, {"fillsCapacity", scenario == DemandScenario::kFillsCapacity}});
    for (const Prospect& prospect : prospects)
      added["prospects"].push_back(page_prospect(procurement, prospect, &prospect == &prospects.back()));
  };
  add(DemandScenario::kSameJobs, procurement.prospects);
  for (const OffersUnderDemand& outcome : procurement.demand) {
    if (outcome.scenario != DemandScenario::kSameJobs) add(outcome.scenario, outcome.prospects);
  }
  return json;
}

Json page_draws(const Procurement& procurement) {
  Json json{{"figures", Json::array()}};
  for (const Draw& draw : procurement.draws) json["replicateWeights"].push_back(draw.replicate_weights);
  for (const Uncertainty& one : procurement.uncertainties) {
    if (one.draw_key.empty()) continue;
    Json& drawn = json["figures"].emplace_back(Json{{"names", figures_moved_by(one)}});
    for (const Draw& draw : procurement.draws) drawn["values"].push_back(one.get(draw.assumptions));
  }
  return json;
}

/// Every step must begin within it.
double shortest_life(const Procurement& procurement) {
  double years = 1;
  for (const Appraisal& offer : procurement.offers) {
    for (const Bid::Step& step : offer.bid.steps) years = std::max(years, std::floor(step.years.from) + 1);
  }
  return years;
}

/// Changing a control's figure also sets those that it `implies`. Growth has none, since arithmetic on these replays
/// does not give its effect.
Json page_controls(const Procurement& procurement) {
  using enum Uncertainty::Kind;
  const Market& market = *procurement.market;
  Json json = Json::array();
  std::map<std::string, int> labels;
  for (const Uncertainty& one : procurement.uncertainties) {
    const bool is_power = one.kind == kCost && one.field->number() == config::Costs::kPricePerKwhFieldNumber;
    if (one.kind != kPrice && one.kind != kRentalRate && one.kind != kLife && !is_power) continue;
    const std::string setting = one.setting(market, 0);
    std::string label = label_of(market, one);
    if (const int alike = ++labels[label]; alike > 1) label += fmt::format(", kind {}", alike);
    label += one.kind == kLife ? "" : one.kind == kRentalRate ? " ($ an hour)" : " ($)";
    Json& control = json.emplace_back(Json{{"figure", figures_moved_by(one)[0]},
                                           {"label", label},
                                           {"field", setting.substr(0, setting.rfind('='))},
                                           {"least", 0},
                                           {"step", "any"},
                                           {"implies", Json::object()}});
    if (one.kind == kLife) control.update({{"least", shortest_life(procurement)}, {"most", 30}, {"step", 1}});
    if (one.kind == kPrice && basis_of(market.costs(), {"network_per_nic"}) == Basis::kAssumed)
      control["implies"][fmt::format("unpriced_nics_{}", one.items[0]->index)] = 0;
  }
  return json;
}

Json page_limits(const config::PurchaseLimits& limits) {
  Json json{{"yearlyBudget", std::vector(limits.yearly_budget().begin(), limits.yearly_budget().end())},
            {"carriesOver", limits.carries_over()},
            {"mustAddWork", limits.must_add_work()}};
  if (limits.has_capital()) json["capital"] = limits.capital();
  if (limits.has_lifetime_cost()) json["lifetimeCost"] = limits.lifetime_cost();
  return json;
}

}  // namespace

void add_what_if(Report& report, const Procurement& procurement) {
  const Market& market = *procurement.market;
  Json json{{"introduction", std::string("Change a figure, and the offers are ranked again from the study's replays, "
                                         "by the same arithmetic as above. A figure that you type is taken as known, "
                                         "and a node's price as a quote. Each offer keeps its number of nodes.") +
                                 (procurement.search ? " The catalogue is not searched again." : "")},
            {"rules",
             {{"leastOdds", kLeastOdds},
              {"shortWait", kShortWait},
              {"mostUnmet", kMostUnmet},
              {"tie", Contest::kTie},
              {"tieInWaits", Contest::kTieInWaits},
              {"leastOfToday", Contest::kLeastOfToday},
              {"leastShare", Standing::kLeastShareInHeadroom},
              {"hoursInYear", kHoursInYear},
              {"joulesInKwh", kJoulesPerKWh}}},
            {"objective", config::Purchase::Objective_Name(market.purchase().objective())},
            {"isWhole", market.keeping() != nullptr},
            {"limits", page_limits(market.purchase().limits())},
            {"weights", procurement.stated.weights},
            {"targets", procurement.stated.targets},
            {"stated", page_figures(market, procurement.stated)},
            {"controls", page_controls(procurement)},
            {"demands", page_demands(procurement)},
            {"draws", page_draws(procurement)}};
  for (const size_t index : procurement.ranking)
    json["ranking"].push_back(row_name_of(procurement, procurement.at(index)));
  for (const Item& item : market.items()) {
    json["items"].push_back({{"isNew", item.offer != nullptr},
                             {"isBought", item.is_bought()},
                             {"isRented", item.is_rented},
                             {"isCommitted", item.is_rented && item.offer->committed()},
                             {"needsPort", item.offer != nullptr && item.needs_port},
                             {"networkPrice", item.network_price},
                             {"racks", rack_units_of(item.description) / kUnitsInRack}});
  }
  report.add_scripted({"decision", "what_if"}, json.dump(-1, ' ', true, Json::error_handler_t::replace));
}

}  // namespace tercel
