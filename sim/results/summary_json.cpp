#include "sim/results/summary_json.h"

#include <nlohmann/json.hpp>

#include "sim/results/notes.h"

namespace tercel {

std::string summary_json(const Run& run, const Metrics& metrics) {
  nlohmann::ordered_json summary;
  for (const Metric& metric : metrics.all()) {
    auto& value = summary[std::string(metric.key)];
    if (metric.value) value = *metric.value;
    if (metric.value && metric.unit == Metric::Unit::kCount) value = static_cast<int64_t>(*metric.value);
  }
  summary["currency"] = run.prepared.platform.tariff.currency;
  summary["synthetic"] = run.prepared.trace.is_synthetic;
  summary["notes"] = notes_on(run);
  return summary.dump(2, ' ', false, nlohmann::json::error_handler_t::replace) + "\n";
}

}  // namespace tercel
