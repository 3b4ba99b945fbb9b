#include "tools/studies/summary.h"

#include "tools/report/estimates.h"
#include "tools/report/finding_words.h"

namespace tercel {
namespace {

Json json_of(const GroupComparison& group, bool is_baseline, bool is_knowable) {
  Json json;
  for (size_t figure = 0; figure < group.size(); ++figure) {
    if (const GroupMetric& metric = kGroupMetrics.at(figure); metric.of == GroupMetric::Of::kAnyJobs)
      json[std::string(metric.key)] = json_of(group.at(figure), metric.unit, is_baseline, is_knowable);
  }
  return json;
}

}  // namespace

Json json_of(const Compared& compared, Unit unit, bool is_baseline, bool is_knowable) {
  const Estimate own = compared.own.estimate();
  const double most = unit == Unit::kShare ? std::max(1.0, own.value) : kUnlimited;
  Json json{{"mean", own.value}, {"low", own.low}, {"high", std::min(own.high, most)}, {"recorded", own.recorded}};
  if (is_baseline) return json;
  const Estimate change = is_knowable ? change_of(compared, unit) : Estimate();
  json.update({{"change", change.value},
               {"change_low", change.low},
               {"change_high", change.high},
               {"recorded_change", change.recorded},
               {"within_noise", is_knowable ? Json(change.is_within_noise()) : Json()}});
  return json;
}

void add_groups(const Runner& runner, const Comparison& effect, bool is_knowable, Json& json) {
  json["partitions"] = json["accounts"] = Json::object();
  for (const auto& [key, group] : effect.groups) {
    if (key.first == StudyRow::Group::PARTITION) json["partitions"][key.second] = json_of(group, false, is_knowable);
  }
  for (const auto& [name, account] : compare_accounts(runner, effect.id))
    json["accounts"][name] = json_of(account, false, is_knowable);
}

Json json_of(const Runner& runner, const Comparison& comparison, bool is_knowable) {
  const Variant& variant = runner.variants()[comparison.id];
  const bool is_baseline = comparison.id == comparison.baseline;
  Json json{{"name", variant.name},
            {"baseline", runner.variants()[comparison.baseline].name},
            {"values", Json::object()},
            {"replays", comparison.replays},
            {"error", variant.error.empty() ? Json() : Json(variant.error)},
            {"growing_queues", comparison.growing_queues()},
            {"notes", texts_of(comparison.findings)},
            {"metrics", Json::object()}};
  for (const auto& [column, value] : variant.values) json["values"][column] = value;
  for (const auto& [key, figure] : comparison.figures) {
    if (figure.own.count() > 0) json["metrics"][key] = json_of(figure, figure.unit, is_baseline, is_knowable);
  }
  for (const auto& [key, group] : comparison.groups) {
    if (key.first != StudyRow::Group::JOBS) continue;
    json["groups"][key.second] = json_of(group, is_baseline, is_knowable);
  }
  return json;
}

Json with_common_fields(const Runner& runner, const Comparison& baseline, Json json) {
  json["replicates"] = runner.study().message.replicates();
  json["synthetic"] = runner.row(baseline.id, 0).value_or(StudyRow()).synthetic();
  json["failed"] = Json::array();
  for (const Variant& variant : runner.variants()) {
    if (!variant.error.empty()) json["failed"].push_back({{"name", variant.name}, {"error", variant.error}});
  }
  json["notes"] = texts_of(baseline.findings);
  return json;
}

}  // namespace tercel
