#include "workloads/checkpoints.h"

#include <fmt/core.h>
#include <fnmatch.h>

namespace tercel {

void give_checkpoints(Trace& trace, const google::protobuf::RepeatedPtrField<config::CheckpointRule>& rules,
                      const FieldPath& path) {
  for (int i = 0; i < rules.size(); ++i) {
    const config::CheckpointRule& rule = rules[i];
    const FieldPath its_path = path.element(rule.name(), i);
    if (!rule.has_interval()) its_path.fail("a rule for checkpoints needs an `interval`");
    const Checkpoints checkpoints{length_at(its_path / "interval", rule.interval(), std::chrono::seconds(1)),
                                  length_at(its_path / "restart_time", rule.restart_time())};
    const auto matches = [&](const std::string& pattern, NameId name) {
      return pattern.empty() || fnmatch(pattern.c_str(), trace.names[trace.real(name)].c_str(), FNM_CASEFOLD) == 0;
    };
    double matched = 0;
    for (Job& job : trace.jobs) {
      const Ask& ask = trace.ask_of(job);
      if (trace.details_of(job).checkpoints.interval != kForever || !matches(rule.job_name(), job.name) ||
          !matches(rule.account(), job.account) || !matches(rule.partition(), ask.partition) ||
          !matches(rule.qos(), ask.qos))
        continue;
      trace.edit_details(job).checkpoints = checkpoints;
      ++matched;
    }
    trace.findings.note(Finding::Code::kCheckpoints, {static_cast<double>(matched), in_seconds(checkpoints.interval)});
  }
}

}  // namespace tercel
