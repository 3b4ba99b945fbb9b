#include "sim/studies/sweep_demand.h"

namespace tercel {
namespace {

using Loads = std::vector<config::Workload::Load>;

/// The parts of a scenario that decide what its nodes can do, which spare most sweeps a look at the jobs.
std::string nodes_in(const config::Scenario& scenario) {
  const config::Platform& platform = scenario.platform();
  std::string text = std::to_string(platform.friction().usable_share());
  for (const config::Device& device : platform.devices()) text += device.SerializeAsString();
  for (const config::NodeType& type : platform.node_types()) text += type.SerializeAsString();
  for (const config::Partition& partition : platform.partitions()) {
    for (const config::Partition::Nodes& range : partition.nodes())
      text += partition.name() + range.SerializeAsString();
  }
  return text;
}

/// By variant that ran; empty if none differs from the baseline in capacity.
std::map<VariantId, Loads> loads_in(const Sweep::Contest& contest, Runner& runner) {
  const Variant& baseline = runner.variants()[runner.variants()[contest.variants[0]].baseline.value()];
  if (!baseline.error.empty()) return {};
  const std::string its_nodes = nodes_in(runner.scenario_of(baseline).message);
  std::optional<CapacityByGroup> today;
  std::map<VariantId, Loads> loads;
  for (const VariantId id : contest.variants) {
    const Variant& variant = runner.variants()[id];
    if (!variant.error.empty()) continue;
    loads[id] = {};
    if (nodes_in(runner.scenario_of(variant).message) == its_nodes) continue;
    if (!today) today.emplace(runner.prepared(baseline));
    loads[id] = CapacityByGroup(runner.prepared(variant)).loads_over(*today);
  }
  if (std::ranges::all_of(loads, [](const auto& one) { return one.second.empty(); })) loads.clear();
  return loads;
}

void choose_under_demand(const Runner& runner, const Sweep& sweep, const Sweep::Contest& contest,
                         Sweep::UnderDemand& outcome) {
  const std::string& key = runner.study().message.compare();
  const auto mean_of = [&](VariantId id) { return outcome.comparisons.at(id)[key].own.mean(); };
  if (contest.best && outcome.comparisons.contains(*contest.best)) outcome.best = contest.best;
  for (const auto& [id, comparison] : outcome.comparisons) {
    if (outcome.best && mean_of(id) < mean_of(*outcome.best) && !sweep.comparisons[id].runs_less() &&
        !sweep.incomparable.contains(id))
      outcome.best = id;
  }
  if (!outcome.best || outcome.best == contest.best) return;
  // It is the difference between these very replays that matters, as on the recorded trace.
  const Comparison gap =
      compare(runner, outcome.comparisons.at(*outcome.best).id, outcome.comparisons.at(*contest.best).id);
  outcome.holds = gap[key].change.count() > 1 && gap[key].change.of_mean().is_within_noise();
}

void judge_choice(const Runner& runner, const Sweep::Contest& contest, Findings& findings) {
  if (!contest.best || contest.demand.empty()) return;
  const std::string& best = runner.variants()[*contest.best].name;
  for (const Sweep::UnderDemand& outcome : contest.demand) {
    if (!outcome.holds)
      findings.warn(Finding::Code::kChoiceTurnsOnDemand, {static_cast<double>(outcome.scenario)},
                    {best, runner.variants()[outcome.best.value()].name});
  }
  if (std::ranges::all_of(contest.demand, &Sweep::UnderDemand::holds))
    findings.note(Finding::Code::kChoiceHolds, {static_cast<double>(contest.demand.size() - 2)}, {best});
}

}  // namespace

void vary_demand(Runner& runner, Sweep& sweep) {
  if (runner.is_of_other_version()) return;
  std::map<std::pair<VariantId, DemandScenario>, VariantId> ids;
  for (Sweep::Contest& contest : sweep.contests) {
    const std::map<VariantId, Loads> loads = loads_in(contest, runner);
    if (loads.empty()) continue;
    if (!runner.study().message.vary_demand()) return sweep.findings.note(Finding::Code::kDemandNotVaried);
    const Variant first = runner.variants()[loads.begin()->first];
    const bool has_feedback =
        can_have_feedback(runner.prepared(first), runner.scenario_of(first).message.workload(), sweep.findings);
    for (const DemandScenario scenario : kDemandScenarios) {
      if (scenario == DemandScenario::kUsersWait && !has_feedback) continue;
      contest.demand.push_back({scenario});
      for (const auto& [id, its_loads] : loads)
        ids[{id, scenario}] = runner.add(variant_under(scenario, runner.variants()[id], its_loads));
    }
  }
  if (ids.empty()) return;
  runner.run("Replaying other demand");
  for (Sweep::Contest& contest : sweep.contests) {
    for (Sweep::UnderDemand& outcome : contest.demand) {
      for (const VariantId id : contest.variants) {
        const auto own = ids.find({id, outcome.scenario});
        if (own == ids.end() || !runner.variants()[own->second].error.empty()) continue;
        outcome.comparisons[id] =
            compare(runner, own->second, ids.at({sweep.comparisons[id].baseline, outcome.scenario}));
      }
      choose_under_demand(runner, sweep, contest, outcome);
    }
    judge_choice(runner, contest, sweep.findings);
  }
}

}  // namespace tercel
