#include "tools/studies/procure/summary.h"

#include "tools/report/finding_words.h"
#include "tools/studies/procure/words.h"

namespace tercel {
namespace {

Json json_of(const Market& market, std::span<const PlanYear> years) {
  Json list = Json::array();
  for (const PlanYear& year : years) {
    const bool is_replayed = !std::isnan(year.work);
    Json& json = list.emplace_back(Json{{"year", list.size() + 1},
                                        {"owned_nodes", year.owned_nodes},
                                        {"rented_nodes", year.rented_nodes},
                                        {"capital_cost", year.capital},
                                        {"rent", is_replayed ? year.rent : NAN},
                                        {"running_cost", is_replayed ? year.running_cost : NAN},
                                        {"work", year.work},
                                        {"asked_work", year.asked_work},
                                        {"mean_queued_s", year.queued_seconds}});
    for (size_t i = 0; i < year.in_time.size(); ++i)
      json["share_in_time"][market.targets()[static_cast<int>(i)].name()] = year.in_time[i];
  }
  return list;
}

void add_timing(const Procurement& procurement, Json& json) {
  json["renewals"] = Json::array();
  for (const Renewal& renewal : procurement.renewals) {
    json["renewals"].push_back({{"node_type", renewal.old->type.name},
                                {"replacement", renewal.replacement->offer->name()},
                                {"nodes", renewal.nodes},
                                {"keeping_cost", renewal.keeping_cost},
                                {"replacing_cost", renewal.replacing_cost},
                                {"year", renewal.year},
                                {"break_even_kwh_price", renewal.break_even_kwh_price}});
  }
  json["waiting_a_year"] = Json();
  if (!procurement.postponement || procurement.findings.has(Severity::kStop)) return;
  const Standing& later = procurement.postponement->later;
  json["waiting_a_year"] = {{"pays", procurement.postponement->pays},
                            {"reason", reason_of(later.breaches)},
                            {"capital_cost", later.value.capital},
                            {"lifetime_cost", later.lifetime_cost},
                            {"added_work", later.added_work},
                            {"mean_queued_s", later.value.queued_seconds},
                            {"years", json_of(*procurement.market, later.years)}};
}

Json json_of(const Procurement& procurement, const Appraisal& offer) {
  const Value& value = offer.standing.value;
  const auto replayed = [&](double figure) { return offer.last_year ? figure : NAN; };
  const auto carbon = [&](double kilograms) {
    return procurement.market->costs().has_kg_co2_per_kwh() ? replayed(kilograms) : NAN;
  };
  Json json{{"name", offer.bid.name},
            {"feasible", offer.is_feasible()},
            {"reason", reason_of(offer.standing.breaches)},
            {"capital_cost", value.capital},
            {"lifetime_cost", offer.standing.lifetime_cost},
            {"work", replayed(value.work)},
            {"added_work", offer.standing.added_work},
            {"added_work_interval", {offer.added_work.low, offer.added_work.high}},
            {"recorded_added_work", offer.added_work.recorded},
            {"discounted_added_work", offer.standing.discounted_added_work},
            {"saturated_work", offer.saturated_work},
            {"cost_per_work", offer.standing.cost_per_work()},
            {"cost_per_work_interval", {offer.cost_per_work.low, offer.cost_per_work.high}},
            {"mean_queued_s", replayed(value.queued_seconds)},
            {"mean_queued_s_interval", {offer.queued_seconds.low, offer.queued_seconds.high}},
            {"recorded_mean_queued_s", offer.queued_seconds.recorded},
            {"queued_change_s", offer.queued_change.value},
            {"queued_change_s_interval", {offer.queued_change.low, offer.queued_change.high}},
            {"meets_demand", offer.last_year ? Json(offer.standing.meets_demand) : Json()},
            {"headroom_years", offer.standing.headroom},
            {"chance_best", offer.chance},
            {"expected_regret", offer.regret},
            {"new_utilisation", offer.new_utilisation},
            {"idles_while_jobs_wait", offer.idles_while_jobs_wait()},
            {"power_kw", offer.footprint.power_kw},
            {"heat_kw", offer.footprint.heat_kw},
            {"racks", offer.footprint.racks},
            {"peak_flops", offer.peak},
            {"site_yearly_energy_cost", replayed(value.yearly_energy_cost)},
            {"site_running_carbon_kg", carbon(value.running_kg)},
            {"embodied_carbon_kg", value.embodied_kg},
            {"energy_payback_years", offer.energy_payback},
            {"payback_years", offer.payback},
            {"break_even_utilisation", offer.break_even_utilisation},
            {"target_chance", offer.target_chance},
            {"years", json_of(*procurement.market, offer.standing.years)}};
  for (int part = 0; part < kCostPartCount; ++part)
    json["site_costs"][kCostKeys.at(part)] = replayed(value.costs.at(part));
  if (offer.scores)
    json.update({{"ssp_tflops", offer.scores->ssp},
                 {"ssni", offer.scores->ssni},
                 {"score_remarks", texts_of(offer.scores->remarks)}});
  if (offer.design)
    json.update({{"screen_rank", *offer.design + 1},
                 {"screened_added_work", procurement.search->designs()[*offer.design].added_work}});
  return json;
}

}  // namespace

Json summary_of(const Runner& runner, const Procurement& procurement) {
  const Market& market = *procurement.market;
  const bool is_stopped = procurement.findings.has(Severity::kStop);
  const auto name_of = [&](std::optional<size_t> offer) {
    return offer && offer < procurement.offers.size() ? Json(procurement.offers[*offer].bid.name) : Json();
  };
  const auto advice = [&](std::optional<size_t> offer) { return is_stopped ? Json() : name_of(offer); };
  constexpr std::array kCriteria{"work", "cost_per_work", "waits", "cost"};
  Json json{{"objective", config::Purchase::Objective_Name(market.purchase().objective())},
            {"ranked_by", kCriteria.at(static_cast<size_t>(procurement.contest.by))},
            {"best", advice(procurement.leader())},
            {"buy_nothing",
             is_stopped ? Json() : Json(procurement.at(procurement.leader()).bid.is_like(procurement.unchanged.bid))},
            {"cannot_be_told_from", advice(procurement.rival)},
            {"ranking", is_stopped ? Json() : Json::array()},
            {"best_by_peak_flops", name_of(procurement.by_peak)},
            {"against", market.keeping() != nullptr ? "nothing" : "the site as it is"},
            {"unmodelled_share", procurement.unmodelled_share},
            {"fixed_length_share", procurement.jobs.fixed_share}};
  for (const size_t offer : procurement.ranking) {
    if (offer < procurement.offers.size() && !is_stopped) json["ranking"].push_back(name_of(offer));
  }
  for (int rule = 0; rule < config::Projection::UnknownWork_ARRAYSIZE; ++rule)
    json["best_by_unknown_work"][config::Projection::UnknownWork_Name(rule)] =
        advice(procurement.flips.winners_by_rule.at(rule));
  for (const auto& [type, weight] : market.weights()) json["weights"][type] = weight;
  for (const Appraisal& offer : procurement.offers) json["offers"].push_back(json_of(procurement, offer));
  const Json site = json_of(procurement, procurement.unchanged);
  for (const char* const key :
       {"work", "saturated_work", "mean_queued_s", "mean_queued_s_interval", "recorded_mean_queued_s", "meets_demand",
        "headroom_years", "chance_best", "expected_regret", "site_yearly_energy_cost", "site_running_carbon_kg",
        "site_costs", "reason", "target_chance", "years"})
    json["unchanged"][key] = site[key];
  json["growth"] = procurement.stated.growth;
  add_timing(procurement, json);
  json["demand"] = Json::array();
  for (const OffersUnderDemand& outcome : procurement.demand) {
    Json& added = json["demand"].emplace_back(
        Json{{"scenario", key_of(outcome.scenario)}, {"best", name_of(outcome.best)}, {"choice_holds", outcome.holds}});
    for (const auto& [index, standing] : outcome.standings) {
      added["offers"].push_back({{"name", name_of(index)},
                                 {"work", standing.value.work},
                                 {"added_work", standing.added_work},
                                 {"mean_queued_s", standing.value.queued_seconds}});
    }
  }
  json["input_notes"] = texts_of(procurement.input_findings);
  if (procurement.search) json["designs_screened"] = procurement.search->designs().size();
  json["assumptions"] = Json::array();
  for (const Sensitivity& one : procurement.flips.sensitivities) {
    Json flips = Json::array();
    for (const auto& flip : one.flips) {
      if (flip)
        flips.push_back({{"value", flip->value},
                         {"winner", name_of(flip->winner)},
                         {"confirmed", flip->is_confirmed},
                         {"over_budget", flip->is_over_budget},
                         {"misses_targets", flip->misses_targets},
                         {"set", one.uncertainty.setting(market, flip->value)}});
    }
    json["assumptions"].push_back({{"name", label_of(market, one.uncertainty)},
                                   {"value", one.value},
                                   {"interval", one.interval},
                                   {"searched", {one.uncertainty.least, one.uncertainty.most}},
                                   {"flips", flips}});
  }
  return with_common_fields(runner, *procurement.unchanged.last_year, json);
}

}  // namespace tercel
