#include "sim/studies/price/slurm_lines.h"

#include <fmt/format.h>

#include <cmath>

#include "base/protobuf_lists.h"
#include "platforms/build.h"
#include "sim/accounting/tariff.h"
#include "sim/studies/price/repricing.h"

namespace tercel {
namespace {

/// Slurm adds them in this order: "cpu", "mem", "node", and then the others.
struct Weight {
  std::string name;
  double weight = 0;
  /// Memory's is for this many MiB.
  double per = 1;
};

/// What the rates of all partitions come to. Slurm has one rule for them all.
struct Rule {
  bool takes_largest = false;
  bool adds_gres = false;
  bool compares_gres = false;
};

class PartitionWeights {
 public:
  PartitionWeights(const Platform& platform, int partition, double scale, Rule& rule)
      : platform_(platform),
        scale_(scale),
        rule_(rule),
        are_whole_(platform.partitions[partition].whole_nodes == platform.partitions[partition].nodes) {
    for (const NodeType& type : platform.node_types) {
      if (type.has_node_in(platform.partitions[partition].nodes)) types_.push_back(&type);
    }
    // A partition has one weight for cores, so nodes that have nothing else come first.
    std::ranges::stable_sort(types_, {}, [](const NodeType* type) { return !type->accelerators.empty(); });
    for (const NodeType* type : types_) add_rates(partition, *type);
    const auto place = [](const Weight& weight) {
      return weight.name == "cpu" ? 0 : weight.name == "mem" ? 1 : weight.name == "node" ? 2 : 3;
    };
    std::ranges::stable_sort(weights, {}, place);
  }

  std::vector<Weight> weights;

 private:
  void add_rates(int partition, const NodeType& type) {
    // A rate for the jobs that hold one kind of accelerator gives only that one's weight.
    for (size_t i = platform_.tariff.rates.size(); i-- > 0;) {
      const Rate& rate = platform_.tariff.rates[i];
      const Condition& when = rate.when;
      if (!when.partitions[partition] || !when.node_types[&type - platform_.node_types.data()] || !when.qos[0] ||
          when.min_nodes > 1)
        continue;
      for (const std::vector<Term>& group : rate.largest) {
        for (const Term& term : group) add_term(rate, term, type, true);
      }
      for (const Term& term : rate.sum) add_term(rate, term, type, false);
      if (when.holding < 0) return;
    }
  }

  void add_term(const Rate& rate, const Term& term, const NodeType& type, bool is_compared) {
    const Measure& measure = platform_.measures[term.measure];
    const double weight = term.weight * rate.price * scale_;
    if (rate.truncate && rate.price == 1) {
      // It is Slurm's already, and must stay the same to the last binary digit.
      if (measure.name == "cpu" || measure.name == "mem" || measure.name == "node" ||
          measure.name.find('/') != std::string::npos)
        return add({measure.name, scale_ == 1 ? weight : printable_weight(weight), term.per}, is_compared);
    }
    const auto add_resource = [&](int resource, double each, bool compares) {
      if (rate.when.holding >= 0 && resource != rate.when.holding) return;
      // A node never costs more than the rate's cap, which Slurm lacks. Where jobs take it whole, weights can keep to
      // that.
      for (const NodeType* other : are_whole_&& compares ? types_ : std::vector<const NodeType*>())
        each =
            std::min(each, rate.max_units_per_node * rate.price * scale_ / totals_of(other->capacity, 1).at(resource));
      const double per = resource == kMemory ? kMiBPerGiB : 1;
      if (type.capacity[resource] > 0) add({name_of(resource, type), printable_weight(each * per), per}, compares);
    };
    if (measure.kind == Measure::Kind::kNodeShare) {
      const Totals node = totals_of(type.capacity, 1);
      for (int resource = 0; resource < kResourceCount; ++resource)
        add_resource(resource, weight / term.per / node.at(resource), true);
    } else if (measure.kind == Measure::Kind::kResource) {
      if (measure.shares[&type - platform_.node_types.data()] > 0)
        add_resource(measure.resource, weight / term.per, is_compared);
    } else if (measure.kind == Measure::Kind::kNodes || measure.kind == Measure::Kind::kCounted) {
      add({measure.kind == Measure::Kind::kNodes ? "node" : measure.name, printable_weight(weight / term.per)},
          is_compared);
    }
  }

  [[nodiscard]] std::string name_of(int resource, const NodeType& type) const {
    if (resource < kFirstAccelerator) return resource == kCores ? "cpu" : "mem";
    const Accelerators& group = *type.accelerators_of(resource);
    const bool has_others = std::ranges::any_of(types_, [&](const NodeType* other) {
      return other->accelerators_of(resource) != nullptr &&
             other->accelerators_of(resource)->device.name != group.device.name;
    });
    return "gres/" + group.device.kind +
           (!has_others ? "" : ":" + (group.gres_types.empty() ? group.device.name : group.gres_types[0]));
  }

  void add(const Weight& weight, bool is_compared) {
    rule_.takes_largest = rule_.takes_largest || is_compared;
    rule_.adds_gres = rule_.adds_gres || (!is_compared && weight.name.starts_with("gres/"));
    rule_.compares_gres = rule_.compares_gres || (is_compared && weight.name.starts_with("gres/"));
    if (find_named(weights, weight.name) < 0) weights.push_back(weight);
  }

  const Platform& platform_;
  double scale_;
  Rule& rule_;
  bool are_whole_;
  std::vector<const NodeType*> types_;
};

std::string text_of(const Weight& weight) {
  const std::string name = weight.name == "cpu"               ? "CPU"
                           : weight.name == "mem"             ? "Mem"
                           : weight.name == "node"            ? "Node"
                           : weight.name.starts_with("gres/") ? "GRES" + weight.name.substr(4)
                                                              : weight.name;
  // A suffix divides the weight by a power of 1,024, counted from MiB for memory.
  const auto power = static_cast<int>(std::lround(std::log2(weight.per) / 10)) + (weight.name == "mem" ? 2 : 0);
  std::string number = fmt::format("{}", weight.weight);
  if (number.find('e') != std::string::npos) number = fmt::format("{:.20f}", weight.weight);
  return fmt::format("{}={}{}", name, number,
                     weight.per == 1 ? "" : std::string(1, std::string_view(" KMGTP").at(power)));
}

/// With a name that slurm.conf would read as more than a name, it is only a comment.
std::string line_for(const std::string& partition, const std::string& weights) {
  const std::string line = fmt::format(R"(PartitionName={} TRESBillingWeights="{}")", partition, weights);
  const bool is_plain = line == printable(line) && (partition + weights).find_first_of(" \"#\\") == std::string::npos;
  return is_plain ? line : "# " + printable(line);
}

/// The whole line, if the site's own would not do.
void add_flags(const Rule& rule, const std::string& own, std::vector<std::string>& lines) {
  const std::string needed = !rule.takes_largest ? "" : rule.adds_gres ? "MAX_TRES_GRES" : "MAX_TRES";
  std::vector<std::string_view> flags = words_of(own, ",");
  std::string present;
  std::erase_if(flags, [&](std::string_view flag) {
    if (lower(flag).starts_with("max_tres")) present = std::max(present, lower(flag));
    return lower(flag).starts_with("max_tres");
  });
  if (present == lower(needed)) return;
  if (!needed.empty()) flags.emplace_back(needed);
  lines.push_back(
      printable(fmt::format("PriorityFlags={}", flags.empty() ? "\"\"" : fmt::format("{}", fmt::join(flags, ",")))));
}

/// slurmctld stops at a weight for something that it does not track.
void add_tracking(const std::vector<std::vector<Weight>>& weights, const std::string& own,
                  std::vector<std::string>& lines) {
  const std::vector<std::string_view> listed = words_of(own, ",");
  std::vector<std::string> tracked(listed.begin(), listed.end());
  for (const std::vector<Weight>& of_partition : weights) {
    for (const Weight& weight : of_partition) {
      // Without the kind itself, a job that names no type would be recorded as holding none.
      for (const std::string& name : {weight.name.substr(0, weight.name.find(':')), weight.name}) {
        if (name.find('/') != std::string::npos && std::ranges::count(tracked, lower(name), lower) == 0)
          tracked.push_back(name);
      }
    }
  }
  if (tracked.size() > listed.size())
    lines.push_back(printable(fmt::format("AccountingStorageTRES={}", fmt::join(tracked, ","))));
}

/// The same weights as a rate that this platform can evaluate.
void add_rate(const std::string& partition, const std::vector<Weight>& weights, const Rule& rule,
              config::Platform& description) {
  config::Rate& rate = *description.mutable_tariff()->add_rates();
  rate.mutable_when()->add_partitions(partition);
  rate.set_truncate(true);
  rate.set_min_units(0);
  for (const auto& [name, weight, per] : weights) {
    const bool is_gres = name.starts_with("gres/");
    const bool is_compared = rule.takes_largest && (is_gres ? !rule.adds_gres : name.find('/') == std::string::npos);
    config::Rate::Term& term = is_compared ? *rate.add_largest() : *rate.add_sum();
    const std::string model = name.substr(name.find(':') + 1);
    term.set_resource(is_gres && find_element(description.devices(), model) != nullptr ? model : name);
    term.set_weight(weight);
    term.set_per(per);
  }
}

void check_against(const Prepared& prepared, const Platform& deployed, SlurmLines& lines) {
  const Jobs& jobs = prepared.projected.jobs;
  std::vector<std::pair<double, double>> jobs_and_hours(jobs.requests.shapes.size());
  for (const Request& request : jobs.requests.jobs) {
    if (!request.has_options()) continue;
    auto& [count, hours] = jobs_and_hours[jobs.requests.options[request.first_option].shape];
    ++count;
    hours += in_hours(jobs.records[request.first_option].runtime);
  }
  double charges = 0;
  for (size_t i = 0; i < jobs_and_hours.size(); ++i) {
    const auto [count, hours] = jobs_and_hours[i];
    Usage usage = possible_usages(prepared.platform, jobs.requests.shapes[i]).front();
    const Metered hour{std::chrono::hours(1)};
    const double own = charge_for(prepared.platform, usage, hour);
    const double exact = usage_rate_of(prepared.platform, usage);
    std::vector<double> counted(deployed.counted.size());
    for (size_t j = 0; j < usage.counted.size(); ++j) {
      const auto found = std::ranges::find(deployed.counted, prepared.platform.counted[j]);
      if (found != deployed.counted.end()) counted[found - deployed.counted.begin()] = usage.counted[j];
    }
    usage.counted = counted;
    const double billed = charge_for(deployed, usage, hour) / lines.scale;
    lines.zero_jobs += billed == 0 && exact > 0 ? count : 0;
    lines.error += std::abs(billed - own) * hours;
    charges += own * hours;
  }
  if (charges > 0) lines.error /= charges;
  for (int i = 0; i < std::ssize(deployed.partitions); ++i) {
    NodeSet shared = deployed.partitions[i].nodes;
    if ((shared -= deployed.partitions[i].whole_nodes).empty()) continue;
    const Usage usage = usage_of_part(i, deployed.node_type_indices[shared.first()], {1, kMiBPerGiB});
    if (billing_of(deployed, usage) == 0 && usage_rate_of(deployed, usage) > 0)
      lines.zero_partitions.push_back(deployed.partitions[i].name);
  }
}

void check_whole_nodes(const Platform& own, const Platform& deployed, SlurmLines& lines) {
  for (int i = 0; i < std::ssize(own.partitions); ++i) {
    double worst = 1;
    for (int type = 0; type < std::ssize(own.node_types); ++type) {
      if (!own.node_types[type].has_node_in(own.partitions[i].nodes)) continue;
      const Usage node = usage_of_part(i, type, totals_of(own.node_types[type].capacity, 1));
      const double ratio = usage_rate_of(deployed, node) / lines.scale / usage_rate_of(own, node);
      if (std::abs(ratio - 1) > std::abs(worst - 1)) worst = ratio;
    }
    if (std::abs(worst - 1) > 0.05) lines.inexact_partitions.emplace_back(own.partitions[i].name, worst);
  }
}

}  // namespace

SlurmLines slurm_lines(const Prepared& prepared, config::Platform description, double scale) {
  const Platform& platform = prepared.platform;
  Rule rule;
  std::vector<std::vector<Weight>> weights;
  weights.reserve(platform.partitions.size());
  for (int i = 0; i < std::ssize(platform.partitions); ++i)
    weights.push_back(PartitionWeights(platform, i, scale, rule).weights);

  SlurmLines result{.knows_site = description.imported().has_tracked_tres(), .scale = scale};
  const std::string& own_flags = description.imported().priority_flags();
  // Where the weights leave the rule open, the site keeps its own.
  if (std::ranges::all_of(weights, [](const std::vector<Weight>& some) { return some.size() <= 1; }) &&
      platform.is_imported)
    rule.takes_largest = lower(own_flags).find("max_tres") != std::string::npos;
  rule.adds_gres = rule.adds_gres || (platform.adds_gres_to_largest && !rule.compares_gres);
  add_flags(rule, own_flags, result.lines);
  add_tracking(weights, description.imported().tracked_tres(), result.lines);
  description.clear_former_tariff();
  description.mutable_tariff()->clear_rates();
  keep_only_usage_factors(*description.mutable_tariff());
  for (size_t i = 0; i < weights.size(); ++i) {
    if (weights[i].empty()) weights[i].push_back({"cpu"});
    std::vector<std::string> texts(weights[i].size());
    std::ranges::transform(weights[i], texts.begin(), text_of);
    result.lines.push_back(line_for(platform.partitions[i].name, fmt::format("{}", fmt::join(texts, ","))));
    add_rate(platform.partitions[i].name, weights[i], rule, description);
  }
  const Platform deployed = build_platform(description, FieldPath("platform"));
  check_against(prepared, deployed, result);
  check_whole_nodes(platform, deployed, result);
  return result;
}

}  // namespace tercel
