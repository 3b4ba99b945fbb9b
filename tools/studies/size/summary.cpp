#include "tools/studies/size/summary.h"

namespace tercel {
namespace {

Json json_of(const config::Study& study, const SizePoint& point) {
  Json json{{"nodes", point.nodes},
            {"meets_targets", point.meets_targets},
            {"interpolated", point.is_interpolated},
            {"chance", point.chance},
            {"mean_queued_s", point.queued_seconds.value},
            {"capital_cost", point.capital},
            {"yearly_cost", point.yearly_cost}};
  for (int i = 0; i < study.targets_size(); ++i) {
    json["share_in_time"][study.targets(i).name()] = point.shares[i].value;
    json["share_in_time_interval"][study.targets(i).name()] = {point.shares[i].low, point.shares[i].high};
  }
  return json;
}

}  // namespace

Json summary_of(const Runner& runner, const Sizing& sizing) {
  const config::Study& study = runner.study().message;
  const bool has_answer = !sizing.findings.has(Severity::kStop);
  const SizePoint* safe = has_answer ? sizing.safe() : nullptr;
  Json json{{"node_type", sizing.node_type},
            {"nodes", has_answer ? Json(sizing.years[0].fewest.nodes) : Json()},
            {"chance", has_answer ? sizing.years[0].fewest.chance : NAN},
            {"safe_nodes", safe != nullptr ? Json(safe->nodes) : Json()},
            {"growth", study.size().growth()},
            {"today", json_of(study, sizing.today)},
            {"years", Json::array()},
            {"curve", Json::array()}};
  for (size_t i = 0; i < sizing.years.size() && has_answer; ++i)
    json["years"]
        .emplace_back(Json{{"year", i + 1}, {"load", sizing.years[i].load}})
        .update(json_of(study, sizing.years[i].fewest));
  for (const SizePoint& point : sizing.curve) json["curve"].push_back(json_of(study, point));
  return with_common_fields(runner, sizing.baseline, json);
}

}  // namespace tercel
