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
          {"error", lines.error}};
}

}  // namespace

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
