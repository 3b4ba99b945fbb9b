#include "sim/studies/summaries.h"

#include <nlohmann/json.hpp>

namespace tercel {
namespace {

/// NaN is written as null.
using Json = nlohmann::ordered_json;

Json json_of(const Compared& compared, bool is_baseline) {
  const Estimate own = compared.own.estimate();
  Json json{{"mean", own.value}, {"low", own.low}, {"high", own.high}};
  if (is_baseline) return json;
  const Estimate change = compared.change.estimate();
  json.update({{"change", change.value},
               {"change_low", change.low},
               {"change_high", change.high},
               {"within_noise", change.is_within_noise()}});
  return json;
}

Json json_of(const Runner& runner, const Comparison& comparison) {
  const Variant& variant = runner.variants()[comparison.id];
  const bool is_baseline = comparison.id == comparison.baseline;
  Json json{{"name", variant.name},
            {"baseline", runner.variants()[comparison.baseline].name},
            {"values", Json::object()},
            {"replays", comparison.replays},
            {"error", variant.error.empty() ? Json() : Json(variant.error)},
            {"growing_queues", comparison.growing_queues()},
            {"notes", comparison.notes},
            {"metrics", Json::object()}};
  for (const auto& [column, value] : variant.values) json["values"][column] = value;
  for (const auto& [key, figure] : comparison.figures) {
    if (figure.own.count() > 0) json["metrics"][key] = json_of(figure, is_baseline);
  }
  for (const auto& [key, group] : comparison.groups) {
    if (key.first != StudyRow::Group::JOBS) continue;
    for (int figure = 0; figure < kUtilisation; ++figure)
      json["groups"][key.second][std::string(kGroupKeys.at(figure))] = json_of(group.at(figure), is_baseline);
  }
  return json;
}

std::string finished(const Runner& runner, const Comparison& baseline, Json json) {
  json["replicates"] = runner.study().message.replicates();
  json["synthetic"] = runner.row(baseline.id, 0).value_or(StudyRow()).synthetic();
  json["failed"] = Json::array();
  for (const Variant& variant : runner.variants()) {
    if (!variant.error.empty()) json["failed"].push_back({{"name", variant.name}, {"error", variant.error}});
  }
  json["notes"] = baseline.notes;
  return json.dump(2, ' ', false, Json::error_handler_t::replace) + "\n";
}

void add_ratios(const std::array<Ratio, 4>& ratios, Json& json) {
  json["ratio_flags"] = Json::object();
  for (size_t i = 0; i < ratios.size(); ++i) {
    json["ratios"][kRatioKeys.at(i)] = ratios.at(i).value;
    json["ratio_intervals"][kRatioKeys.at(i)] = {ratios.at(i).low, ratios.at(i).high};
    if (!ratios.at(i).flag.empty()) json["ratio_flags"][kRatioKeys.at(i)] = ratios.at(i).flag;
  }
}

Json json_of(const SlurmLines& lines) {
  return {{"lines", lines.lines},
          {"scale", lines.scale},
          {"jobs_billed_zero", static_cast<int64_t>(lines.zero_jobs)},
          {"partitions_that_bill_zero", lines.zero_partitions},
          {"inexact_partitions", lines.inexact_partitions},
          {"error", lines.error}};
}

Json json_of(const Procurement& procurement, const Appraisal& offer) {
  const Value& value = offer.standing.value;
  const auto replayed = [&](double figure) { return offer.last_year ? figure : NAN; };
  const auto carbon = [&](double kilograms) {
    return procurement.market.costs().has_kg_co2_per_kwh() ? replayed(kilograms) : NAN;
  };
  Json json{{"name", offer.bid.name},
            {"feasible", offer.is_feasible()},
            {"reason", offer.reason()},
            {"capital_cost", value.capital},
            {"lifetime_cost", offer.standing.lifetime_cost},
            {"work", replayed(value.work)},
            {"added_work", offer.standing.added_work},
            {"added_work_interval", {offer.added_work.low, offer.added_work.high}},
            {"saturated_work", offer.saturated_work},
            {"cost_per_work", offer.standing.cost_per_work()},
            {"cost_per_work_interval", {offer.cost_per_work.low, offer.cost_per_work.high}},
            {"mean_queued_s", replayed(value.queued_seconds)},
            {"chance_best", offer.chance},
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
            {"break_even_utilisation", offer.break_even_utilisation}};
  for (int part = 0; part < kCostPartCount; ++part)
    json["site_costs"][kCostKeys.at(part)] = replayed(value.costs.at(part));
  if (offer.scores)
    json.update(
        {{"ssp_tflops", offer.scores->ssp}, {"ssni", offer.scores->ssni}, {"score_remarks", offer.scores->remarks}});
  if (offer.design)
    json.update({{"screen_rank", *offer.design + 1},
                 {"screened_added_work", procurement.search->designs()[*offer.design].added_work}});
  return json;
}

}  // namespace

std::string summary_json(const Runner& runner, const Procurement& procurement) {
  const auto name_of = [&](std::optional<size_t> offer) {
    return offer ? Json(procurement.offers[*offer].bid.name) : Json();
  };
  const Confidence& confidence = procurement.confidence;
  Json json{{"objective", config::Purchase::Objective_Name(procurement.market.purchase().objective())},
            {"best", name_of(procurement.best)},
            {"cannot_be_told_from", name_of(confidence.rival)},
            {"best_by_peak_flops", name_of(procurement.by_peak)},
            {"against", procurement.trials.judge().is_against_nothing() ? "nothing" : "the site as it is"},
            {"unmodelled_share", procurement.unmodelled_share},
            {"fixed_length_share", procurement.fixed_share}};
  for (int treatment = 0; treatment < 3; ++treatment)
    json["best_by_unknown_work"][config::Projection::UnknownWork_Name(treatment)] =
        name_of(confidence.winners_by_treatment.at(treatment));
  for (const auto& [type, weight] : procurement.market.weights()) json["weights"][type] = weight;
  for (const Appraisal& offer : procurement.offers) json["offers"].push_back(json_of(procurement, offer));
  const Json site = json_of(procurement, procurement.unchanged);
  for (const char* const key :
       {"work", "saturated_work", "mean_queued_s", "site_yearly_energy_cost", "site_running_carbon_kg", "site_costs"})
    json["unchanged"][key] = site[key];
  json["input_notes"] = procurement.notes;
  if (procurement.search) json["designs_screened"] = procurement.search->designs().size();
  json["assumptions"] = Json::array();
  for (const Sensitivity& one : confidence.sensitivities) {
    Json flips = Json::array();
    for (const auto& flip : one.flips) {
      if (flip)
        flips.push_back({{"value", flip->value},
                         {"winner", name_of(flip->winner)},
                         {"confirmed", flip->is_confirmed},
                         {"over_budget", flip->is_over_budget},
                         {"set", flip->setting}});
    }
    json["assumptions"].push_back({{"name", one.label},
                                   {"value", one.value},
                                   {"interval", one.interval},
                                   {"searched", one.range},
                                   {"flips", flips}});
  }
  return finished(runner, *procurement.unchanged.last_year, json);
}

std::string summary_json(const Runner& runner, const Sweep& sweep) {
  const auto name_of = [&](std::optional<VariantId> id) { return id ? Json(runner.variants()[*id].name) : Json(); };
  Json json{{"compare", runner.study().message.compare()}};
  for (const Sweep::Contest& contest : sweep.contests)
    json["least"].push_back({{"condition", contest.condition},
                             {"variant", name_of(contest.best)},
                             {"within_noise_of", name_of(contest.tied)}});
  for (const Comparison& comparison : sweep.comparisons) json["variants"].push_back(json_of(runner, comparison));
  return finished(runner, *std::ranges::find_if(sweep.comparisons, &Comparison::replays), json);
}

std::string summary_json(const Runner& runner, const PriceStudy& price) {
  Json json{{"priced", price.labels[0]},
            {"reference", price.labels[1]},
            {"today", price.today},
            {"goal", kRatioKeys.at(price.goal)},
            {"recommended", price.recommended},
            {"recommended_variant", runner.variants()[price.at(price.recommended).id].name},
            {"responding_share", price.shares[price.assumed].share}};
  add_ratios(price.ratios(), json);
  json["cost_recovery"] = {{"priced_usd_per_hour", price.rates[0]},
                           {"reference_usd_per_hour", price.rates[1]},
                           {"priced_annual_cost_usd", price.yearly_costs[0]},
                           {"reference_annual_cost_usd", price.yearly_costs[1]},
                           {"recovered_share", price.recovered}};
  json["ratio_notes"] = price.notes;
  json["slurm"] = json_of(price.lines);
  if (price.finer_lines) json["slurm_in_finer_units"] = json_of(*price.finer_lines);
  for (const PriceStudy::Share& share : price.shares) {
    Json& answers = json["shares"].emplace_back(Json{{"share", share.share}});
    add_ratios(share.ratios, answers);
    for (const auto& [ratio, comparison] : share.points) json["variants"].push_back(json_of(runner, comparison));
  }
  for (const PriceStudy::Route& route : price.routes)
    json["routes"][route.name] = route.effect ? json_of(runner, *route.effect) : Json();
  json["tariffs"] = Json::array();
  for (const PriceStudy::Candidate& candidate : price.candidates)
    json["tariffs"].push_back(
        {{"name", candidate.name}, {"scale", candidate.scale}, {"variant", json_of(runner, candidate.comparison)}});
  return finished(runner, price.at(price.today), json);
}

}  // namespace tercel
