#include "tools/studies/sweep/summary.h"

namespace tercel {

Json summary_of(const Runner& runner, const Sweep& sweep) {
  const auto name_of = [&](std::optional<VariantId> id) {
    return id && !sweep.findings.has(Severity::kStop) ? Json(runner.variants()[*id].name) : Json();
  };
  Json json{{"compare", runner.study().message.compare()}};
  for (const Sweep::Contest& contest : sweep.contests)
    json["least"].push_back({{"condition", contest.condition},
                             {"variant", name_of(contest.best)},
                             {"within_noise_of", name_of(contest.tied)}});
  for (const Comparison& comparison : sweep.comparisons)
    json["variants"].push_back(json_of(runner, comparison, !sweep.incomparable.contains(comparison.id)));
  json["demand"] = Json::array();
  for (const Sweep::Contest& contest : sweep.contests) {
    for (const Sweep::UnderDemand& outcome : contest.demand) {
      Json& added = json["demand"].emplace_back(Json{{"condition", contest.condition},
                                                     {"scenario", key_of(outcome.scenario)},
                                                     {"best", name_of(outcome.best)},
                                                     {"choice_holds", outcome.holds}});
      for (const auto& [id, comparison] : outcome.comparisons) {
        Json& variant = added["variants"].emplace_back(Json{{"name", runner.variants()[id].name}});
        for (const std::string_view key : {std::string_view("mean_queued_s"), kWorkDone}) {
          variant[std::string(key)] = json_of(comparison[key], comparison[key].unit,
                                              comparison.id == comparison.baseline, !sweep.incomparable.contains(id));
        }
      }
    }
  }
  return with_common_fields(runner, *std::ranges::find_if(sweep.comparisons, &Comparison::replays), json);
}

}  // namespace tercel
