#include <map>

#include "base/text.h"
#include "platforms/build.h"
#include "platforms/platform.pb.h"

namespace tercel {
namespace {

Condition build_condition(const config::Condition& description, const FieldPath& path, const Platform& platform) {
  Condition condition{
      .partitions = mask_of(description.partitions(), platform.partitions, "partition", path / "partitions"),
      .node_types = mask_of(description.node_types(), platform.node_types, "node type", path / "node_types"),
      .qos = mask_of(description.qos(), platform.qos, "QOS", path / "qos"),
      .min_nodes = static_cast<int>(description.min_nodes()),
  };
  if (description.has_holding())
    condition.holding = accelerator_named(description.holding(), path / "holding", platform);
  if (!description.has_with()) return condition;
  const int resource = accelerator_named(description.with(), path / "with", platform);
  for (size_t i = 0; i < platform.node_types.size(); ++i) {
    if (platform.node_types[i].capacity[resource] == 0) condition.node_types[i] = false;
  }
  return condition;
}

/// What a platform has names for, whatever its jobs bring.
std::vector<Measure> known_measures(const Platform& platform) {
  using enum Measure::Kind;
  const std::vector<double> everywhere(platform.node_types.size(), 1);
  std::vector<Measure> known{{"nodes", kNodes},
                             {"node", kNodes},
                             {"node_share", kNodeShare},
                             {"cores", kResource, kCores},
                             {"cpu", kResource, kCores},
                             {"memory", kResource, kMemory},
                             {"mem", kResource, kMemory},
                             {"packed_nodes", kPackedNodes},
                             {"jobs", kJobs},
                             {"billing", kBilling},
                             {"charge", kCharge}};
  for (const std::string& kind : platform.accelerator_kinds) {
    for (const std::string& name : {kind, "gres/" + kind})
      known.push_back({name, kResource, platform.resource_of(kind)});
  }
  for (Measure& measure : known) measure.shares = everywhere;
  const auto add_on = [&](const std::string& name, int resource, size_t type, double share) {
    if (find_named(known, name) < 0)
      known.push_back({name, kResource, resource, std::vector<double>(everywhere.size())});
    known[find_named(known, name)].shares[type] = share;
  };
  for (size_t type = 0; type < everywhere.size(); ++type) {
    for (const Accelerators& group : platform.node_types[type].accelerators) {
      add_on(group.device.name, group.resource, type, 1);
      for (size_t i = 0; i < group.gres_types.size(); ++i) {
        add_on("gres/" + group.device.kind + ":" + group.gres_types[i], group.resource, type,
               group.gres_counts.empty() ? 1 : 1.0 * group.gres_counts[i] / group.count);
      }
    }
  }
  return known;
}

Term build_term(const config::Rate::Term& description, const FieldPath& path, Platform& platform) {
  const int measure = measure_named(description.resource(), path / "resource", platform);
  if (platform.measures[measure].kind >= Measure::Kind::kBilling)
    (path / "resource").fail("a rate cannot charge for itself");
  if (description.per() == 0) (path / "per").fail("`per` must be above 0");
  return {measure, description.weight(), description.per(), description.round_up()};
}

Rate build_rate(const config::Rate& description, const FieldPath& path, Platform& platform) {
  if (description.largest().empty() && description.sum().empty() && !description.has_per_kwh() &&
      !description.has_per_kg_co2() && !description.has_min_units()) {
    path.fail("a rate needs something to charge for, such as `sum { resource: \"node_share\" }`");
  }
  Rate rate{
      .name = description.name(),
      .when = build_condition(description.when(), path / "when", platform),
      .price = description.price(),
      .min_units = description.min_units(),
      .max_units_per_node = description.has_max_units_per_node() ? description.max_units_per_node() : kUnlimited,
      .truncate = description.truncate(),
      .per_kwh = description.per_kwh(),
      .per_kg_co2 = description.per_kg_co2(),
  };
  if (rate.per_kg_co2 > 0 && platform.energy.carbon.empty())
    (path / "per_kg_co2").fail("a charge for carbon needs the platform's `energy { kg_co2_per_kwh { values: ... } }`");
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

}  // namespace

int measure_named(const std::string& name, const FieldPath& path, Platform& platform) {
  if (const int index = find_named(platform.measures, name); index >= 0) return index;
  const std::vector<Measure> known = known_measures(platform);
  const bool is_counted = find_named(known, name) < 0 && name.find('/') != std::string::npos;
  Measure measure = is_counted ? Measure{name, Measure::Kind::kCounted, 0, known[0].shares}
                               : known[path.blame([&] { return index_named(known, name, "resource"); })];
  if (is_counted || (name.starts_with("gres/") && name.find(':') != std::string::npos)) {
    measure.counted = static_cast<int>(platform.counted.size());
    platform.counted.push_back(lower(name));
  }
  measure.is_gres = name.starts_with("gres/");
  platform.measures.push_back(measure);
  return static_cast<int>(platform.measures.size()) - 1;
}

int accelerator_named(const std::string& kind, const FieldPath& path, const Platform& platform) {
  const int resource = platform.resource_of(kind);
  if (resource < 0) path.fail(unknown_name("kind of accelerator", kind, platform.accelerator_kinds));
  return resource;
}

TimeSeries build_series(const config::Series& description, const FieldPath& path) {
  const Duration step = (path / "step").blame([&] { return parse_duration(description.step()); });
  if (step == Duration::zero()) (path / "step").fail("`step` must be above 0");
  return {{description.values().begin(), description.values().end()}, step};
}

Tariff build_tariff(const config::Tariff& description, const FieldPath& path, Platform& platform) {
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
    const FieldPath at = (path / "multipliers").element(multiplier.name(), i);
    tariff.multipliers.push_back({multiplier.name(), build_condition(multiplier.when(), at / "when", platform),
                                  multiplier.factor(), build_series(multiplier.by_time(), at / "by_time")});
  }
  return tariff;
}

}  // namespace tercel
