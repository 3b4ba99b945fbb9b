#include "sim/studies/tariff/tariff_form.h"

#include "base/text.h"
#include "sim/studies/price/repricing.h"

namespace tercel {
namespace {

TariffForm::Rule rule_of(const config::Platform& description, const Platform& platform) {
  using enum TariffForm::Rule;
  if (platform.adds_gres_to_largest) return kLargestPlusGpus;
  const auto goes_by_share = [&](const Term& term) {
    return platform.measures[term.measure].kind == Measure::Kind::kNodeShare;
  };
  const auto takes_largest = [&](const Rate& rate) {
    return !rate.largest.empty() || std::ranges::any_of(rate.sum, goes_by_share);
  };
  return lower(description.imported().priority_flags()).find("max_tres") != std::string::npos ||
                 std::ranges::any_of(platform.tariff.rates, takes_largest)
             ? kLargest
             : kSum;
}

/// Today's weights for what is neither cores, memory nor GPUs.
void add_kept(const Platform& platform, int partition, std::vector<TariffForm::Slot>& slots) {
  for (size_t i = platform.tariff.rates.size(); i-- > 0;) {
    const Rate& rate = platform.tariff.rates[i];
    if (!rate.when.partitions[partition]) continue;
    std::vector<Term> terms = rate.sum;
    for (const std::vector<Term>& group : rate.largest) terms.insert(terms.end(), group.begin(), group.end());
    for (const Term& term : terms) {
      const Measure& measure = platform.measures[term.measure];
      const bool is_other_accelerator = measure.kind == Measure::Kind::kResource && measure.resource > kGpus;
      const bool is_counted = measure.kind == Measure::Kind::kCounted && !measure.name.starts_with("gres/gpu");
      if (is_other_accelerator || is_counted) slots.push_back({measure.name, -1, term.per, term.weight * rate.price});
    }
    return;
  }
}

}  // namespace

std::vector<int> node_types_in(const Platform& platform, const Partition& partition) {
  std::vector<int> types;
  for (int i = 0; i < std::ssize(platform.node_types); ++i) {
    if (platform.node_types[i].has_node_in(partition.nodes)) types.push_back(i);
  }
  return types;
}

TariffForm::TariffForm(const config::Platform& description, const Platform& platform)
    : rule_(rule_of(description, platform)),
      without_rates_(description.tariff()),
      partitions_(names_of(platform.partitions)) {
  without_rates_.clear_rates();
  without_rates_.clear_cite();
  keep_only_usage_factors(without_rates_);
  for (int i = 0; i < std::ssize(platform.partitions); ++i) {
    const Partition& partition = platform.partitions[i];
    std::vector<Slot>& slots = slots_.emplace_back(1, Slot{"cpu", kCores});
    // Memory that no job is given, or that comes with the whole node, is in the price of the cores.
    if (!partition.overcommits_memory && partition.whole_nodes != partition.nodes)
      slots.push_back({"mem", kMemory, kMiBPerGiB});
    add_gpus(platform, partition, slots);
    add_kept(platform, i, slots);
    std::stable_partition(slots.begin(), slots.end(), [&](const Slot& slot) { return is_compared(slot); });
  }
}

void TariffForm::add_gpus(const Platform& platform, const Partition& partition, std::vector<Slot>& slots) {
  std::vector<int> types = node_types_in(platform, partition);
  std::erase_if(types, [&](int type) { return platform.node_types[type].capacity[kGpus] == 0; });
  if (types.empty()) return;
  const auto gpus_of = [&](int type) -> const Accelerators& {
    return *platform.node_types[type].accelerators_of(kGpus);
  };
  const auto is_like_first = [&](int type) {
    return gpus_of(type).gres_sizes.empty() && gpus_of(type).device.name == gpus_of(types[0]).device.name;
  };
  if (std::ranges::all_of(types, is_like_first)) return slots.push_back({"gres/gpu", kGpus, 1, 1, types[0]});
  for (const int type : types) {
    const Accelerators& gpus = gpus_of(type);
    const auto add = [&](const std::string& name, double size) {
      if (find_named(slots, name) < 0) slots.push_back({name, kGpus, 1, size, type});
    };
    if (gpus.gres_types.empty()) {
      add(gpus.device.name, 1);
      if (std::ranges::count(untyped_, partition.name) == 0) untyped_.push_back(partition.name);
    }
    // Without counts, its types are other names for the same cards.
    for (size_t i = 0; i < gpus.gres_types.size() && (i == 0 || !gpus.gres_counts.empty()); ++i)
      add("gres/gpu:" + gpus.gres_types[i], gpus.size_of(gpus.gres_types[i]));
  }
}

bool TariffForm::is_compared(const Slot& slot) const {
  if (slot.resource == kCores || slot.resource == kMemory) return rule_ != Rule::kSum;
  return rule_ == Rule::kLargest && !slot.name.starts_with("license/") && !slot.name.starts_with("bb/");
}

config::Tariff TariffForm::tariff_with(const TariffWeights& weights) const {
  config::Tariff tariff = without_rates_;
  for (size_t partition = 0; partition < slots_.size(); ++partition) {
    config::Rate& rate = *tariff.add_rates();
    rate.set_name(partitions_[partition]);
    rate.mutable_when()->add_partitions(partitions_[partition]);
    rate.set_truncate(true);
    for (size_t i = 0; i < slots_[partition].size(); ++i) {
      const Slot& slot = slots_[partition][i];
      if (weights[partition][i] == 0 && slot.resource != kCores) continue;
      config::Rate::Term& term = is_compared(slot) ? *rate.add_largest() : *rate.add_sum();
      term.set_resource(slot.name);
      term.set_weight(weights[partition][i]);
      if (slot.per != 1) term.set_per(slot.per);
    }
  }
  return tariff;
}

config::Tariff TariffForm::blank_tariff() const {
  TariffWeights ones;
  for (const std::vector<Slot>& slots : slots_) ones.emplace_back(slots.size(), 1);
  return tariff_with(ones);
}

void TariffForm::put(const TariffWeights& weights, Platform& platform) const {
  for (size_t partition = 0; partition < slots_.size(); ++partition) {
    Rate& rate = platform.tariff.rates[partition];
    auto weight = weights[partition].begin();
    for (std::vector<Term>& group : rate.largest) group[0].weight = *weight++;
    for (Term& term : rate.sum) term.weight = *weight++;
  }
}

double TariffForm::units_at(const UnitRates& rates, const Usage& usage) const {
  const double cores = rates[kCores] * usage.held(kCores);
  const double memory = rates[kMemory] * usage.held(kMemory) / kMiBPerGiB;
  const double gpus = rates[kGpus] * usage.held(kGpus) * usage.parts[0].gpu_size;
  return rule_ == Rule::kSum       ? cores + memory + gpus
         : rule_ == Rule::kLargest ? std::max({cores, memory, gpus})
                                   : std::max(cores, memory) + gpus;
}

}  // namespace tercel
