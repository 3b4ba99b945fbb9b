#include "sim/studies/audit/holdings.h"

#include "base/protobuf_lists.h"
#include "platforms/slices.h"
#include "sim/studies/costs.h"

namespace tercel {
namespace {

HeldAmounts amounts_of(const Totals& totals) { return {totals[kCores], totals[kMemory] / kMiBPerGiB, totals[kGpus]}; }

/// What a node costs in a year is shared among its parts as its price is.
HeldAmounts hourly_prices(const NodeType& built, const config::Platform& site, const config::Costs& costs) {
  const config::NodeType& type = *find_element(site.node_types(), built.name);
  const auto price_named = [&](const std::string& name) {
    return price_of(*find_element(site.devices(), name), costs);
  };
  const HeldAmounts capacity = amounts_of(totals_of(built.capacity, 1));
  HeldAmounts parts{costs.chassis() + type.sockets() * price_named(type.cpu()),
                    capacity[kMemory] * costs.memory_per_gib()};
  for (const config::Accelerators& group : type.accelerators())
    parts[capacity[kGpus] > 0 ? kGpus : kCores] += cards_in(group) * price_named(group.device());
  const double yearly = yearly_idle_cost(type, price_of(type, site, costs), built.idle_draw(), costs);
  const double all = std::accumulate(parts.begin(), parts.end(), 0.0);
  for (size_t i = 0; i < parts.size(); ++i) parts[i] *= parts[i] > 0 ? yearly / all / capacity[i] / kHoursInYear : 0;
  return parts;
}

}  // namespace

Holdings::Holdings(const Trace& trace, const config::Study& study, const Platform* site,
                   const config::Platform* description)
    : site_(site != nullptr && !site->is_pool ? site : nullptr) {
  const config::Costs& costs = study.costs();
  std::optional<RecordedShapes> shapes;
  if (site_ != nullptr) {
    shapes.emplace(trace, *site_);
    for (const NodeType& type : site_->node_types) prices_.push_back(hourly_prices(type, *description, costs));
  }
  const double hourly = (1 / annuity_of(costs) + costs.maintenance_share()) / kHoursInYear;
  prices_.push_back({hourly * costs.cpu_per_core(), hourly * costs.memory_per_gib(), hourly * costs.accelerator()});
  for (HeldAmounts& prices : prices_) {
    if (study.audit().has_core_hour()) prices[kCores] = study.audit().core_hour();
    if (study.audit().has_gib_hour()) prices[kMemory] = study.audit().gib_hour();
    if (study.audit().has_gpu_hour()) prices[kGpus] = study.audit().gpu_hour();
  }
  for (const Ask& ask : trace.asks) {
    Held& held = by_ask_.emplace_back(
        Held{{1.0 * ask.cores, ask.total_memory() / kMiBPerGiB, trace.gpus_of(ask)}, prices_.back()});
    const std::optional<Shape> shape = shapes ? shapes->of(ask).value : std::nullopt;
    if (!shape) continue;
    const NodeId node = shape->eligible.first();
    const double stated_gpus = held.amounts[kGpus];
    held = {amounts_of(shape->total_on(site_->type_of(node).capacity)), prices_[site_->node_type_indices[node]]};
    // The rest of a whole node's GPUs are stranded, and not held.
    if (stated_gpus > 0 || ask.cores > 0) held.amounts[kGpus] = stated_gpus;
  }
}

std::optional<Holdings::Held> Holdings::of_host(const std::string& name) const {
  if (site_ == nullptr || !site_->hosts.contains(name)) return std::nullopt;
  const NodeId node = site_->hosts.at(name);
  return Held{amounts_of(totals_of(site_->type_of(node).capacity, 1)), prices_[site_->node_type_indices[node]]};
}

}  // namespace tercel
