#include "sim/studies/procure/valuation.h"

#include <numeric>

#include "sim/studies/costs.h"

namespace tercel {
namespace {

void add_purchase(const Market& market, const Bid& bid, const World& world, Value& value) {
  const bool is_network_given = basis_of(market.costs(), {"network_per_nic"}) != Basis::kAssumed;
  for (size_t i = market.own_items(); i < bid.counts.size(); ++i) {
    const Item& item = market.items()[i];
    if (bid.counts[i] == 0) continue;
    if (item.needs_port) value.costs[kPorting] = world.porting_cost;
    if (item.is_rented()) continue;
    value.embodied_kg += bid.counts[i] * item.offer->embodied_kg_co2_per_node();
    if (item.offer->donated()) continue;
    value.costs[kHardware] += bid.counts[i] * world.prices[i];
    if (!item.description.has_price_usd() || is_network_given)
      value.costs[kNetwork] += bid.counts[i] * item.description.nics() * world.costs.network_per_nic();
  }
  for (const config::Offer* offer : market.offers_in(bid)) value.costs[kOtherCosts] += offer->other_capital();
  value.capital = value.costs[kHardware] + value.costs[kNetwork] + value.costs[kOtherCosts];
}

/// What is paid in every year alike. Idle energy is in joules.
std::array<double, kCostPartCount> standing_costs(const Market& market, const Bid& bid, const World& world) {
  std::array<double, kCostPartCount> costs{};
  for (size_t i = 0; i < bid.counts.size(); ++i) {
    const Item& item = market.items()[i];
    if (item.is_rented()) continue;
    costs[kIdleEnergy] += bid.counts[i] * item.idle_watts * kHoursInYear * 3600;
    const Upkeep upkeep = yearly_upkeep(item.description, world.prices[i], world.costs);
    costs[kMaintenance] += bid.counts[i] * upkeep.maintenance;
    costs[kSpace] += bid.counts[i] * upkeep.space;
    costs[kStaff] += bid.counts[i] * upkeep.staff;
  }
  for (const config::Offer* offer : market.offers_in(bid)) costs[kOtherCosts] += offer->other_yearly();
  return costs;
}

/// For a year, and the share of the new nodes that are rented. Their hours are taken to be spread evenly.
std::pair<double, double> rent_of(const Market& market, const Bid& bid, const World& world, const Yearly& year) {
  const double new_nodes =
      std::accumulate(bid.counts.begin() + static_cast<ptrdiff_t>(market.own_items()), bid.counts.end(), 0.0);
  std::pair<double, double> rent_and_share;
  for (size_t i = market.own_items(); i < bid.counts.size(); ++i) {
    const Item& item = market.items()[i];
    if (!item.is_rented() || bid.counts[i] == 0) continue;
    rent_and_share.first +=
        world.prices[i] * bid.counts[i] * (item.offer->committed() ? kHoursInYear : year[kNewNodeHours] / new_nodes);
    rent_and_share.second += bid.counts[i] / new_nodes;
  }
  return rent_and_share;
}

}  // namespace

double Value::lifetime_cost() const { return std::accumulate(costs.begin(), costs.end(), 0.0); }

Value value_of(const Market& market, const Bid& bid, const World& world, std::span<const Yearly> years) {
  Value value;
  add_purchase(market, bid, world, value);
  if (years.empty()) return value;
  const auto standing = standing_costs(market, bid, world);
  const auto count = static_cast<double>(years.size());
  double worth = 1;
  for (const Yearly& year : years) {
    worth /= 1 + world.costs.discount_rate();
    const auto [rent, rented_share] = rent_of(market, bid, world, year);
    const double joules = year[kSiteJoules] - rented_share * year[kNewJoules];
    auto paid = standing;
    paid[kRent] = rent;
    paid[kIdleEnergy] = energy_cost(standing[kIdleEnergy], world.costs);
    paid[kBusyEnergy] = energy_cost(joules, world.costs) - paid[kIdleEnergy];
    for (int part = 0; part < kCostPartCount; ++part) {
      value.costs.at(part) += worth * paid.at(part);
      value.yearly_cost += paid.at(part) / count;
    }
    value.yearly_energy_cost += energy_cost(joules, world.costs) / count;
    value.running_kg += year[kSiteJoules] / kJoulesPerKWh * world.costs.pue() * world.costs.kg_co2_per_kwh();
    for (size_t i = 0; i < world.weights.size(); ++i) value.work += world.weights[i] * year[kFirstHours + i];
    value.queued_seconds += year[kQueuedSeconds] / count;
    value.most_unmet_share = std::max(value.most_unmet_share, year[kUnmetShare]);
    value.new_node_hours += year[kNewNodeHours];
  }
  return value;
}

double peak_of(const Market& market, const Bid& bid) {
  const Precision precision = parse_precision(market.purchase().peak_precision());
  double peak = 0;
  for (size_t i = market.own_items(); i < bid.counts.size(); ++i) {
    const NodeType& type = market.items()[i].type;
    if (bid.counts[i] == 0) continue;
    if (type.accelerators.empty()) peak += bid.counts[i] * type.sockets * matrix_peak(type.cpu, precision);
    for (const Accelerators& group : type.accelerators)
      peak += bid.counts[i] * group.count * matrix_peak(group.device, precision);
  }
  return peak;
}

}  // namespace tercel
