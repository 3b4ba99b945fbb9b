#include "sim/studies/price/repricing.h"

#include <fmt/core.h>

#include <cmath>
#include <set>

#include "base/config_edit.h"
#include "base/protobuf_lists.h"
#include "platforms/build.h"
#include "sim/accounting/tariff.h"

namespace tercel {
namespace {

/// Follows each rate with a copy for the resource alone, which keeps their order of precedence.
void add_scaled_rates(const Platform& platform, const PricedResource& priced, double factor, config::Tariff& tariff) {
  const auto rates = tariff.rates();
  tariff.clear_rates();
  for (int i = 0; i < rates.size(); ++i) {
    *tariff.add_rates() = rates[i];
    config::Rate copy = rates[i];
    config::Condition& when = *copy.mutable_when();
    when.clear_node_types();
    for (size_t type = 0; type < platform.node_types.size(); ++type) {
      const auto& named = rates[i].when().node_types();
      if (priced.node_types[type] && (named.empty() || lists(named, platform.node_types[type].name)))
        when.add_node_types(platform.node_types[type].name);
    }
    if (when.node_types().empty()) continue;
    if (priced.shares_nodes) when.set_holding(platform.accelerator_kinds[priced.resource - kFirstAccelerator]);
    if (copy.has_name()) copy.set_name(copy.name() + ", repriced");
    while (copy.has_name() && find_element(rates, copy.name()) != nullptr) copy.set_name(copy.name() + " again");
    copy.set_price(copy.price() * factor);
    copy.set_per_kwh(copy.per_kwh() * factor);
    copy.set_per_kg_co2(copy.per_kg_co2() * factor);
    *tariff.add_rates() = copy;
  }
}

/// The partition's own rate, which is made from the one that applies to it if need be.
config::Rate* own_rate(const std::string& partition, config::Tariff& tariff) {
  for (int i = tariff.rates_size(); i-- > 0;) {
    const auto& partitions = tariff.rates(i).when().partitions();
    if (!partitions.empty() && !lists(partitions, partition)) continue;
    if (partitions.size() == 1) return tariff.mutable_rates(i);
    config::Rate copy = tariff.rates(i);
    copy.clear_name();
    copy.mutable_when()->clear_partitions();
    copy.mutable_when()->add_partitions(partition);
    return &(*tariff.add_rates() = copy);
  }
  return nullptr;
}

/// The TRES that only the priced nodes of a partition have; empty if there is none.
std::string tres_of(const Platform& platform, const PricedResource& priced, const Partition& partition,
                    const NodeType& type) {
  if (priced.resource < 0) return {};
  const Accelerators& group = *type.accelerators_of(priced.resource);
  const bool is_elsewhere = partition.nodes.any_of([&](NodeId node) {
    return !priced.nodes.contains(node) && platform.type_of(node).capacity[priced.resource] > 0;
  });
  if (!is_elsewhere) return "gres/" + group.device.kind;
  return "gres/" + group.device.kind + ":" + (group.gres_types.empty() ? group.device.name : group.gres_types[0]);
}

void move_device_weight(const std::string& tres, double now, double factor, bool is_compared, config::Rate& rate) {
  const auto is_it = [&](const config::Rate::Term& term) { return term.resource() == tres; };
  auto& terms = is_compared ? *rate.mutable_largest() : *rate.mutable_sum();
  const auto found = std::find_if(terms.begin(), terms.end(), is_it);
  const double weight = found != terms.end() ? found->weight() / found->per() : 0;
  config::Rate::Term& term = found != terms.end() ? *found : *terms.Add();
  term.set_resource(tres);
  term.clear_per();
  term.set_weight(printable_weight(is_compared ? factor * now : std::max(0.0, weight + (factor - 1) * now)));
}

void move_weights(const Platform& platform, const PricedResource& priced, double factor, config::Tariff& tariff) {
  const auto has_gres = [](const auto& terms) {
    return std::ranges::any_of(terms,
                               [](const config::Rate::Term& term) { return term.resource().starts_with("gres/"); });
  };
  const bool is_max_tres =
      !platform.adds_gres_to_largest &&
      std::ranges::any_of(tariff.rates(), [](const config::Rate& rate) { return !rate.largest().empty(); }) &&
      std::ranges::none_of(tariff.rates(), [&](const config::Rate& rate) { return has_gres(rate.sum()); });
  for (int i = 0; i < std::ssize(platform.partitions); ++i) {
    const Partition& partition = platform.partitions[i];
    config::Rate* rate = partition.nodes.intersects(priced.nodes) ? own_rate(partition.name, tariff) : nullptr;
    if (rate == nullptr) continue;
    // Once a partition has weights, the flag applies to them.
    if (is_max_tres && rate->largest().empty() && rate->sum_size() == 1)
      rate->mutable_largest()->Swap(rate->mutable_sum());
    if (partition.nodes.count_common(priced.nodes) == partition.nodes.count() && !priced.shares_nodes &&
        (factor < 1 || priced.resource < 0 || has_gres(rate->sum()) || has_gres(rate->largest()))) {
      for (auto* terms : {rate->mutable_largest(), rate->mutable_sum()}) {
        for (config::Rate::Term& term : *terms) term.set_weight(printable_weight(term.weight() * factor));
      }
      continue;
    }
    std::set<std::string> moved{""};
    for (const NodeType& type : platform.node_types) {
      PricedResource one = priced;
      one.nodes = platform.nodes_of(type);
      if (!(one.nodes &= priced.nodes).intersects(partition.nodes)) continue;
      const std::string tres = tres_of(platform, priced, partition, type);
      if (!moved.insert(tres).second) continue;
      const Usage node = whole_node(platform, one, i);
      const double each = usage_rate_of(platform, node) / multiplier_of(platform, node) / node.held(priced.resource);
      move_device_weight(tres, each, factor, is_max_tres, *rate);
    }
  }
}

}  // namespace

double printable_weight(double weight) {
  const double nearest = significant(weight, 6);
  if (nearest >= weight * (1 - 1e-12)) return nearest;
  return significant(nearest + std::pow(10, std::floor(std::log10(weight)) - 5), 6);
}

bool has_only_slurm_weights(const config::Tariff& tariff) {
  return std::ranges::all_of(tariff.rates(), [](const config::Rate& rate) {
    config::Condition rest = rate.when();
    rest.clear_partitions();
    return rate.truncate() && rate.price() == 1 && rest.ByteSizeLong() == 0;
  });
}

void keep_only_usage_factors(config::Tariff& tariff) {
  erase_where(*tariff.mutable_multipliers(), [](config::Multiplier multiplier) {
    multiplier.mutable_when()->clear_qos();
    return multiplier.when().ByteSizeLong() > 0 || multiplier.has_by_time();
  });
}

void reprice(const Platform& platform, const PricedResource& priced, double factor, config::Tariff& tariff) {
  if (factor == 1) return;
  if (has_only_slurm_weights(tariff)) return move_weights(platform, priced, factor, tariff);
  add_scaled_rates(platform, priced, factor, tariff);
}

std::string obstacle_to_price(const Platform& platform, config::Platform description, const PricedResource& priced,
                              double factor, std::span<const int> partitions) {
  reprice(platform, priced, factor, *description.mutable_tariff());
  const Platform repriced = build_platform(description, FieldPath("platform"));
  for (const int partition : partitions) {
    const Usage node = whole_node(platform, priced, partition);
    if (const double reached = usage_rate_of(repriced, node) / usage_rate_of(platform, node);
        std::abs(reached / factor - 1) > 0.01) {
      return fmt::format(
          "Slurm's weights are by partition, and {} has other hardware too, so they can multiply this one's price "
          "there by {} but not by {}",
          in_quotes(platform.partitions[partition].name), readable(reached), readable(factor));
    }
  }
  return {};
}

void adopt(const config::Price::Candidate& candidate, double scale, config::Tariff& tariff) {
  if (candidate.replaces_rates()) tariff.clear_rates();
  overlay(tariff, candidate.tariff());
  for (config::Rate& rate : *tariff.mutable_rates()) {
    if (candidate.combine() != config::Price::Candidate::AS_TODAY) {
      const bool sums = candidate.combine() == config::Price::Candidate::SUM;
      auto& from = sums ? *rate.mutable_largest() : *rate.mutable_sum();
      (sums ? rate.mutable_sum() : rate.mutable_largest())->MergeFrom(from);
      from.Clear();
      if (sums) rate.clear_max_units_per_node();
    }
    rate.set_price(rate.price() * scale);
    rate.set_per_kwh(rate.per_kwh() * scale);
    rate.set_per_kg_co2(rate.per_kg_co2() * scale);
  }
}

}  // namespace tercel
