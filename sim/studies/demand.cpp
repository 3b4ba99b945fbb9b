#include "sim/studies/demand.h"

#include <fmt/core.h>

#include "base/text.h"

namespace tercel {
namespace {

/// Jobs at equal steps of the work, so that each stands for as much of it.
std::vector<JobId> sample_by_work(const Prepared& prepared) {
  constexpr double kSampled = 2000;
  const std::vector<Job>& jobs = prepared.trace.jobs;
  const auto work_of = [&](JobId id) {
    return prepared.projected.as_recorded[id].cores * in_seconds(jobs[id].runtime);
  };
  double all = 0;
  for (JobId id = 0; id < jobs.size(); ++id) all += work_of(id);
  std::vector<JobId> sample;
  double so_far = 0;
  for (JobId id = 0; id < jobs.size() && all > 0; ++id) {
    so_far += work_of(id);
    sample.resize(std::max<size_t>(sample.size(), std::lround(kSampled * so_far / all)), id);
  }
  return sample;
}

/// Calls `visit(node, rate)` on each node that the job can use, with the recorded core-seconds of such work that the
/// node does in a second.
template <class Visit>
void for_each_node(const Prepared& prepared, JobId id, Visit visit) {
  const Platform& platform = prepared.platform;
  const Jobs& jobs = prepared.projected.jobs;
  const double work = prepared.projected.as_recorded[id].cores * in_seconds(prepared.trace.jobs[id].runtime);
  NodeSet seen(platform.node_count());
  for (OptionId option = jobs.requests.jobs[id].first_option; option < jobs.requests.jobs[id].end_option; ++option) {
    const Shape& shape = jobs.requests.shape_of(option);
    const double seconds = shape.nodes * in_seconds(jobs.records[option].runtime);
    std::vector<double> rates;
    for (const NodeType& type : platform.node_types) {
      const auto [from, until] = jobs.requests.span_of(type.dates);
      const double present =
          prepared.window ? prepared.window->part_of(from, until - from) / (1.0 * prepared.window->length()) : 1;
      const bool may_serve = seconds > 0 && type.has_node_in(shape.eligible);
      rates.push_back(may_serve ? present * work / seconds /
                                      largest_share(totals_of(shape.held_on(type.capacity), 1), type.capacity)
                                : 0);
    }
    shape.eligible.for_each([&](NodeId node) {
      if (const double rate = rates[platform.node_type_indices[node]]; rate > 0 && !seen.contains(node))
        visit(node, rate);
    });
    seen |= shape.eligible;
  }
}

}  // namespace

std::string_view key_of(DemandScenario scenario) {
  return std::array{"same_jobs", "users_wait", "fills_capacity"}.at(static_cast<size_t>(scenario));
}

bool can_have_feedback(const Prepared& prepared, const config::Workload& workload, Findings& findings) {
  const bool has_users = std::ranges::any_of(prepared.trace.jobs, &Job::user);
  if (has_users && !prepared.contention && !workload.has_opens_at()) return true;
  findings.note(Finding::Code::kNoFeedback, {has_users ? 1.0 : 0.0});
  return false;
}

CapacityByGroup::CapacityByGroup(const Prepared& prepared) {
  const std::vector<JobId> sample = sample_by_work(prepared);
  std::vector<double> claims(prepared.platform.node_count());
  for (const JobId id : sample) for_each_node(prepared, id, [&](NodeId node, double /*rate*/) { ++claims[node]; });
  const double usable = prepared.platform.friction.usable_share;
  for (const JobId id : sample) {
    const Ask& ask = prepared.trace.ask_of(prepared.trace.jobs[id]);
    double& capacity = capacities_[{prepared.trace.names[ask.partition], ask.accelerators != 0}];
    for_each_node(prepared, id, [&](NodeId node, double rate) { capacity += usable * rate / claims[node]; });
  }
}

std::vector<config::Workload::Load> CapacityByGroup::loads_over(const CapacityByGroup& today) const {
  // Beyond this the replay would be too large, and the scenario is no longer credible.
  constexpr double kMostFactor = 20;
  std::vector<config::Workload::Load> loads;
  for (const auto& [group, capacity] : capacities_) {
    const auto before = today.capacities_.find(group);
    if (before == today.capacities_.end() || before->second == 0 || capacity == 0) continue;
    const double factor = std::min(significant(capacity / before->second, 3), kMostFactor);
    if (std::abs(factor - 1) < 0.01) continue;
    config::Workload::Load& load = loads.emplace_back();
    load.set_partition(group.first);
    load.set_accelerated(group.second);
    load.set_factor(factor);
  }
  return loads;
}

Variant variant_under(DemandScenario scenario, Variant variant, const std::vector<config::Workload::Load>& loads) {
  if (scenario == DemandScenario::kSameJobs || (scenario == DemandScenario::kFillsCapacity && loads.empty()))
    return variant;
  variant.name += fmt::format(", {}", key_of(scenario));
  variant.is_check = true;
  variant.error.clear();
  variant.edit = [edit = variant.edit, scenario, loads](LoadedScenario& loaded) {
    if (edit) edit(loaded);
    config::Workload& workload = *loaded.message.mutable_workload();
    if (scenario == DemandScenario::kUsersWait) {
      workload.set_feedback(true);
    } else {
      workload.mutable_loads()->Assign(loads.begin(), loads.end());
    }
  };
  return variant;
}

}  // namespace tercel
