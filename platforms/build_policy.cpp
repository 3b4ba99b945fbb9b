#include <map>

#include "base/text.h"
#include "platforms/build.h"
#include "platforms/platform.pb.h"

namespace tercel {
namespace {

/// Marks the chosen names among the known ones; all of them if none is chosen.
std::vector<bool> mask_of(const google::protobuf::RepeatedPtrField<std::string>& chosen,
                          const std::vector<std::string>& known, std::string_view what, const FieldPath& path) {
  std::vector<bool> mask(known.size(), chosen.empty());
  for (const std::string& name : chosen) {
    const auto found = std::ranges::find(known, name);
    if (found == known.end()) path.fail(unknown_name(what, name, known));
    mask[found - known.begin()] = true;
  }
  return mask;
}

Condition build_condition(const config::Condition& description, const FieldPath& path, const Platform& platform) {
  Condition condition{
      .partitions = mask_of(description.partitions(), names_of(platform.partitions), "partition", path / "partitions"),
      .node_types = mask_of(description.node_types(), names_of(platform.node_types), "node type", path / "node_types"),
      .qos = mask_of(description.qos(), platform.qos, "QOS", path / "qos"),
      .min_nodes = static_cast<int>(description.min_nodes()),
  };
  if (!description.has_with()) return condition;
  const int resource = platform.resource_of(description.with());
  if (resource < 0)
    (path / "with").fail(unknown_name("kind of accelerator", description.with(), platform.accelerator_kinds));
  for (size_t i = 0; i < platform.node_types.size(); ++i) {
    if (platform.node_types[i].capacity[resource] == 0) condition.node_types[i] = false;
  }
  return condition;
}

/// What a term may name, each with weight 1.
std::map<std::string, Term> billable_resources(const Platform& platform) {
  const std::vector<bool> everywhere(platform.node_types.size(), true);
  std::map<std::string, Term> terms{
      {"nodes", {.measure = Term::Measure::kNodes, .node_types = everywhere}},
      {"node_share", {.measure = Term::Measure::kNodeShare, .node_types = everywhere}},
      {"cores", {.resource = kCores, .node_types = everywhere}},
      {"memory", {.resource = kMemory, .node_types = everywhere}},
  };
  // As Slurm's billing weights name them.
  terms["cpu"] = terms["cores"];
  terms["mem"] = terms["memory"];
  for (const std::string& kind : platform.accelerator_kinds) {
    terms[kind] = {.resource = platform.resource_of(kind), .node_types = everywhere};
  }
  for (size_t type = 0; type < everywhere.size(); ++type) {
    for (const Accelerators& group : platform.node_types[type].accelerators) {
      Term& term = terms[group.device.name];
      term.resource = group.resource;
      term.node_types.resize(everywhere.size());
      term.node_types[type] = true;
    }
  }
  return terms;
}

Term build_term(const config::Rate::Term& description, const FieldPath& path, const Platform& platform) {
  const auto resources = billable_resources(platform);
  const auto found = resources.find(description.resource());
  if (found == resources.end()) {
    std::vector<std::string> known;
    known.reserve(resources.size());
    for (const auto& [name, term] : resources) known.push_back(name);
    (path / "resource").fail(unknown_name("resource", description.resource(), known));
  }
  if (description.per() == 0) (path / "per").fail("`per` must be above 0");
  Term term = found->second;
  term.weight = description.weight();
  term.per = description.per();
  term.round_up = description.round_up();
  return term;
}

Rate build_rate(const config::Rate& description, const FieldPath& path, const Platform& platform) {
  if (description.largest().empty() && description.sum().empty() && !description.has_per_kwh() &&
      !description.has_min_units()) {
    path.fail("a rate needs something to charge for, such as `sum { resource: \"node_share\" }`");
  }
  Rate rate{
      .when = build_condition(description.when(), path / "when", platform),
      .price = description.price(),
      .min_units = description.min_units(),
      .max_units_per_node = description.has_max_units_per_node() ? description.max_units_per_node() : kUnlimited,
      .truncate = description.truncate(),
      .per_kwh = description.per_kwh(),
  };
  if (description.has_min_time()) {
    rate.min_time = (path / "min_time").blame([&] { return parse_duration(description.min_time()); });
  }
  std::map<std::string, size_t> groups;
  for (int i = 0; i < description.largest_size(); ++i) {
    const config::Rate::Term& term = description.largest(i);
    const size_t next = rate.largest.size();
    const size_t group = term.group().empty() ? next : groups.try_emplace(term.group(), next).first->second;
    if (group == next) rate.largest.emplace_back();
    rate.largest[group].push_back(build_term(term, (path / "largest").element("", i), platform));
  }
  for (int i = 0; i < description.sum_size(); ++i) {
    rate.sum.push_back(build_term(description.sum(i), (path / "sum").element("", i), platform));
  }
  return rate;
}

Tariff build_tariff(const config::Tariff& description, const FieldPath& path, const Platform& platform) {
  Tariff tariff{.currency = description.currency()};
  for (int i = 0; i < description.rates_size(); ++i) {
    const config::Rate& rate = description.rates(i);
    tariff.rates.push_back(build_rate(rate, (path / "rates").element(rate.name(), i), platform));
  }
  for (int i = 1; i < description.rates_size(); ++i) {
    if (description.rates(i).has_when()) continue;
    (path / "rates")
        .element(description.rates(i).name(), i)
        .fail("this rate has no `when`, so it would hide those before it: the last that applies is used");
  }
  for (int i = 0; i < description.multipliers_size(); ++i) {
    const config::Multiplier& multiplier = description.multipliers(i);
    const FieldPath when = (path / "multipliers").element(multiplier.name(), i) / "when";
    tariff.multipliers.push_back({build_condition(multiplier.when(), when, platform), multiplier.factor()});
  }
  return tariff;
}

Limit build_limit(const config::Limit& description, const FieldPath& path, const Platform& platform) {
  if (description.name().empty()) path.fail("a limit needs a `name`");
  return {
      .name = description.name(),
      .per_account = description.per() == config::Limit::ACCOUNT,
      .partitions = mask_of(description.partitions(), names_of(platform.partitions), "partition", path / "partitions"),
      .nodes = description.has_nodes() ? description.nodes() : kUnlimited,
      .gpus = description.has_gpus() ? description.gpus() : kUnlimited,
      .jobs = description.has_jobs() ? description.jobs() : kUnlimited,
  };
}

SchedulerSettings build_scheduler(const config::Scheduler& description) {
  SchedulerSettings settings{static_cast<SchedulerSettings::Kind>(description.kind()),
                             static_cast<SchedulerSettings::SameInstant>(description.same_instant())};
  if (description.plan_depth() > 0) settings.plan_depth = description.plan_depth();
  settings.placement = static_cast<SchedulerSettings::Placement>(description.placement());
  return settings;
}

TimeSeries build_series(const config::Energy::Series& description, const FieldPath& path) {
  const Duration step = (path / "step").blame([&] { return parse_duration(description.step()); });
  if (step == Duration::zero()) (path / "step").fail("`step` must be above 0");
  return {{description.values().begin(), description.values().end()}, step};
}

Energy build_energy(const config::Energy& description, const FieldPath& path) {
  if (description.pue() < 1) (path / "pue").fail("`pue` is at least 1");
  return {description.pue(), description.currency(), build_series(description.price_per_kwh(), path / "price_per_kwh"),
          build_series(description.kg_co2_per_kwh(), path / "kg_co2_per_kwh"),
          description.has_power_cap_kw() ? 1e3 * description.power_cap_kw() : kUnlimited};
}

}  // namespace

void build_policy(const config::Platform& description, const FieldPath& path, Platform& platform) {
  platform.qos.assign(description.qos().begin(), description.qos().end());
  for (int i = 0; i < description.limits_size(); ++i) {
    const config::Limit& limit = description.limits(i);
    platform.limits.push_back(build_limit(limit, (path / "limits").element(limit.name(), i), platform));
  }
  platform.tariff = build_tariff(description.tariff(), path / "tariff", platform);
  platform.energy = build_energy(description.energy(), path / "energy");
  platform.scheduler = build_scheduler(description.scheduler());
}

}  // namespace tercel
