#include "tools/studies/price/summary.h"

#include "tools/report/finding_words.h"

namespace tercel {
namespace {

void add_ratios(const std::array<Ratio, 4>& ratios, Json& json) {
  json["ratio_flags"] = Json::object();
  for (size_t i = 0; i < ratios.size(); ++i) {
    json["ratios"][kRatioKeys.at(i)] = ratios.at(i).value;
    json["ratio_intervals"][kRatioKeys.at(i)] = {ratios.at(i).low, ratios.at(i).high};
    json["recorded_ratios"][kRatioKeys.at(i)] = ratios.at(i).recorded;
    if (ratios.at(i).flag) json["ratio_flags"][kRatioKeys.at(i)] = text_of(*ratios.at(i).flag);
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

}  // namespace

Json summary_of(const Runner& runner, const TariffStudy& tariff) {
  const bool is_stopped = tariff.findings.has(Severity::kStop);
  const auto json_of_billing = [&](const TariffStudy::Billing& billing) {
    Json json{{"revenue", billing.revenue}, {"distance_from_proposal", distance_between(billing, tariff.proposed())}};
    for (size_t i = 0; i < tariff.hardware.size(); ++i) {
      json["prices"][tariff.hardware[i].of.name] = billing.prices[i];
      json["off_goal"][tariff.hardware[i].of.name] = billing.levels[i] - 1;
    }
    for (size_t i = 0; i < tariff.accounts.size(); ++i) json["bills"][tariff.accounts[i]] = billing.bills[i];
    return json;
  };
  Json json{{"goal", kRatioKeys.at(tariff.goal)},
            {"history_hours", tariff.history_hours},
            {"slurm", is_stopped ? Json() : json_of(tariff.steps.back().lines)}};
  if (tariff.finer_lines && !is_stopped) json["slurm_in_finer_units"] = json_of(*tariff.finer_lines);
  for (const TariffStudy::Step& step : tariff.steps) {
    json["steps"].push_back({{"share_of_the_way", step.share_of_the_way},
                             {"largest_rise", step.largest_rise},
                             {"lines", is_stopped ? Json() : Json(step.lines.lines)}});
  }
  for (const TariffStudy::Hardware& one : tariff.hardware) {
    json["hardware"][one.of.name] = {
        {"unit", one.of.has_gpus ? "gpu" : "core"},
        {"held_hours", one.of.held_hours},
        {"reference", one.reference},
        {"speed", one.speed.value},
        {"speed_basis", one.speed.has_interval() ? Json(kEvidenceNames.at(static_cast<size_t>(one.evidence))) : Json()},
        {"speed_interval", {one.speed.low, one.speed.high}},
        {"spread", one.spread},
        {"yearly_cost", one.yearly_cost},
        {"energy_j", one.of.joules}};
  }
  json["today"] = json_of_billing(tariff.today);
  for (size_t i = 0; i < kTariffGoals.size(); ++i)
    json["goals"][kRatioKeys.at(kTariffGoals.at(i))] = json_of_billing(tariff.by_goal[i]);
  json["cheaper_ways"] = Json::array();
  for (const CheaperWay& way : tariff.cheaper_ways) {
    json["cheaper_ways"].push_back(
        {{"partition", way.partition},
         {"other_partition", way.other_partition.empty() ? Json() : Json(way.other_partition)},
         {"intended", way.is_intended},
         {"share_of_revenue", way.share_of_revenue},
         {"saving", way.saving}});
  }
  json["budgets_run_out"] = tariff.accounts_out_of_budget;
  json["variants"] = {json_of(runner, tariff.baseline), json_of(runner, tariff.effect)};
  add_groups(runner, tariff.effect, true, json);
  return with_common_fields(runner, tariff.baseline, json);
}

Json summary_of(const Runner& runner, const PriceStudy& price) {
  const bool is_stopped = price.findings.has(Severity::kStop);
  Findings other_prices = price.findings;
  std::erase_if(other_prices, [](const Finding& finding) { return finding.code != Finding::Code::kOtherNodePrice; });
  Json json{{"priced", price.labels[0]},
            {"reference", price.labels[1]},
            {"today", price.today},
            {"goal", kRatioKeys.at(price.goal)},
            {"recommended", is_stopped ? NAN : price.recommended},
            {"recommended_variant", is_stopped ? Json() : Json(runner.variants()[price.effect.id].name)},
            {"responding_share", price.shares[price.assumed].share}};
  add_ratios(price.ratios(), json);
  json["cost_recovery"] = {{"priced_usd_per_hour", price.rates[0]},
                           {"reference_usd_per_hour", price.rates[1]},
                           {"priced_annual_cost_usd", price.yearly_costs[0]},
                           {"reference_annual_cost_usd", price.yearly_costs[1]},
                           {"recovered_share", price.recovered}};
  json["ratio_notes"] = texts_of(other_prices);
  json["solved"] = Json::array();
  for (const SolvedPrice& kind : price.solved) {
    json["solved"].push_back({{"priced", kind.label},
                              {"ratio", kind.ratio},
                              {"whole_node_ratio", kind.whole_node_ratio},
                              {"spread", kind.spread}});
  }
  json["slurm"] = json_of(price.lines);
  if (price.finer_lines) json["slurm_in_finer_units"] = json_of(*price.finer_lines);
  for (const PriceStudy::Share& share : price.shares) {
    Json& answers = json["shares"].emplace_back(Json{{"share", share.share}});
    add_ratios(share.ratios, answers);
    for (const auto& [ratio, comparison] : share.points) json["variants"].push_back(json_of(runner, comparison));
  }
  if (!price.solved.empty()) json["variants"].push_back(json_of(runner, price.effect));
  for (const PriceStudy::Route& route : price.routes)
    json["routes"][route.name] = route.effect ? json_of(runner, *route.effect) : Json();
  json["tariffs"] = Json::array();
  for (const PriceStudy::Candidate& candidate : price.candidates)
    json["tariffs"].push_back(
        {{"name", candidate.name}, {"scale", candidate.scale}, {"variant", json_of(runner, candidate.comparison)}});
  return with_common_fields(runner, price.at(price.today), json);
}

}  // namespace tercel
