#include "sim/studies/costs.h"

#include <cmath>
#include <numeric>

#include "base/basis.h"
#include "base/protobuf_lists.h"
#include "base/units.h"
#include "platforms/slices.h"

namespace tercel {
namespace {

double mean_of(const config::Series& series) {
  return std::accumulate(series.values().begin(), series.values().end(), 0.0) / series.values_size();
}

}  // namespace

void complete(config::Costs& costs, const config::Platform& platform) {
  const config::Energy& energy = platform.energy();
  if (!costs.has_price_per_kwh() && !energy.price_per_kwh().values().empty())
    costs.set_price_per_kwh(mean_of(energy.price_per_kwh()));
  if (!costs.has_kg_co2_per_kwh() && !energy.kg_co2_per_kwh().values().empty())
    costs.set_kg_co2_per_kwh(mean_of(energy.kg_co2_per_kwh()));
  if (!costs.has_pue() && energy.has_pue()) costs.set_pue(energy.pue());
  const char* const estimate = "an estimate for 2026";
  assume(costs, "life_years", 5, "a usual service life");
  assume(costs, "discount_rate", 0.05, "a usual rate");
  assume(costs, "price_per_kwh", 0.10, estimate);
  assume(costs, "pue", 1.25, "a recent machine room");
  assume(costs, "maintenance_share", 0.05, "a usual support contract");
  assume(costs, "space_per_rack_year", 5000, estimate);
  assume(costs, "staff_per_node_year", 400, estimate);
  assume(costs, "network_per_nic", 1500, estimate);
  assume(costs, "chassis", 3000, estimate);
  assume(costs, "memory_per_gib", 5, estimate);
  assume(costs, "cpu_per_core", 100, estimate);
  assume(costs, "accelerator", 10000, estimate);
  const FieldPath path("costs");
  if (costs.life_years() < 1 || costs.life_years() > 30)
    (path / "life_years").fail("`life_years` must be from 1 to 30");
  if (costs.pue() < 1) (path / "pue").fail("`pue` is at least 1");
  if (costs.discount_rate() > 1) (path / "discount_rate").fail("`discount_rate` is a share, such as 0.05");
  if (costs.maintenance_share() > 1) (path / "maintenance_share").fail("`maintenance_share` is a share, such as 0.05");
}

double annuity_of(const config::Costs& costs) {
  double worth = 0;
  for (uint32_t year = 1; year <= costs.life_years(); ++year) worth += std::pow(1 + costs.discount_rate(), -1.0 * year);
  return worth;
}

double price_of(const config::Device& device, const config::Costs& costs) {
  if (device.has_price_usd()) return device.price_usd();
  return device.kind() == "cpu" ? device.cores() * costs.cpu_per_core() : costs.accelerator();
}

double price_of(const config::NodeType& type, const config::Platform& platform, const config::Costs& costs) {
  if (type.has_price_usd()) return type.price_usd();
  const auto price_named = [&](const std::string& name) {
    return price_of(element_named(platform.devices(), name, "device"), costs);
  };
  double price = costs.chassis() + type.sockets() * price_named(type.cpu()) +
                 parse_mebibytes(type.memory()) / kMiBPerGiB * costs.memory_per_gib();
  for (const config::Accelerators& group : type.accelerators()) price += cards_in(group) * price_named(group.device());
  return price;
}

double rack_units_of(const config::NodeType& type) {
  if (type.has_rack_units()) return type.rack_units();
  double accelerators = 0;
  for (const config::Accelerators& group : type.accelerators()) accelerators += cards_in(group);
  return std::max(1.0, accelerators);
}

double idle_watts_of(const config::NodeType& type, const config::Platform& platform) {
  double watts = type.idle_watts();
  for (const config::Accelerators& group : type.accelerators())
    watts += cards_in(group) * element_named(platform.devices(), group.device(), "device").idle_watts();
  return watts;
}

Upkeep yearly_upkeep(const config::NodeType& type, double price, const config::Costs& costs) {
  return {price * costs.maintenance_share(), rack_units_of(type) / kUnitsInRack * costs.space_per_rack_year(),
          costs.staff_per_node_year()};
}

double yearly_cost_of(const config::NodeType& type, const config::Platform& platform, const config::Costs& costs) {
  const double price = price_of(type, platform, costs);
  return (price + type.nics() * costs.network_per_nic()) / annuity_of(costs) +
         yearly_upkeep(type, price, costs).total();
}

double yearly_idle_cost(const config::NodeType& type, double price, double idle_watts, const config::Costs& costs) {
  return price / annuity_of(costs) + yearly_upkeep(type, price, costs).total() +
         energy_cost(idle_watts * kHoursInYear * 3600, costs);
}

double energy_cost(double joules, const config::Costs& costs) {
  return joules / kJoulesPerKWh * costs.pue() * costs.price_per_kwh();
}

}  // namespace tercel
