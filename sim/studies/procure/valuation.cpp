#include "sim/studies/procure/valuation.h"

#include <numeric>

#include "sim/studies/costs.h"

namespace tercel {
namespace {

/// A site that leaves less than this undone meets its demand; the rest is jobs that straddle the window's ends.
constexpr double kMostUnmet = 0.02;

/// Calls `visit` once with each offer of which the bid has nodes.
template <class Visit>
void for_each_offer(const Bid& bid, Visit visit) {
  const config::Offer* last = nullptr;
  for (const Bid::Nodes& nodes : bid.added) {
    if (std::exchange(last, nodes.item->offer) != nodes.item->offer) visit(*last);
  }
}

void add_purchase(const Bid& bid, const Assumptions& assumptions, double size, Value& value) {
  for (const auto& [item, count] : bid.added) {
    if (item->needs_port) value.costs[kPorting] = assumptions.porting_cost;
    if (!item->is_rented()) value.embodied_kg += size * count * item->offer->embodied_kg_co2_per_node();
    if (!item->is_bought()) continue;
    value.costs[kHardware] += size * count * assumptions.prices[item->index];
    if (item->adds_network)
      value.costs[kNetwork] += size * count * item->description.nics() * assumptions.costs.network_per_nic();
  }
  for_each_offer(bid, [&](const config::Offer& offer) { value.costs[kOtherCosts] += offer.other_capital(); });
  value.capital = value.costs[kHardware] + value.costs[kNetwork] + value.costs[kOtherCosts];
}

/// What is paid in every year alike.
std::array<double, kCostPartCount> standing_costs(const Bid& bid, const Assumptions& assumptions, double size) {
  std::array<double, kCostPartCount> costs{};
  const auto add = [&](const Item& item, double count) {
    if (item.is_rented()) return;
    costs[kIdleEnergy] += energy_cost(count * item.idle_watts * kHoursInYear * 3600, assumptions.costs);
    const Upkeep upkeep = yearly_upkeep(item.description, assumptions.prices[item.index], assumptions.costs);
    costs[kMaintenance] += count * upkeep.maintenance;
    costs[kSpace] += count * upkeep.space;
    costs[kStaff] += count * upkeep.staff;
  };
  for (const auto& [item, count] : bid.kept) add(*item, count);
  for (const auto& [item, count] : bid.added) add(*item, size * count);
  for_each_offer(bid, [&](const config::Offer& offer) { costs[kOtherCosts] += offer.other_yearly(); });
  return costs;
}

/// For a year, and the share of the new nodes that are rented. Their hours are taken to be spread evenly.
std::pair<double, double> rent_of(const Bid& bid, const Assumptions& assumptions, const Yearly& year) {
  double new_nodes = 0;
  for (const Bid::Nodes& nodes : bid.added) new_nodes += nodes.count;
  std::pair<double, double> rent_and_share;
  for (const auto& [item, count] : bid.added) {
    if (!item->is_rented()) continue;
    rent_and_share.first += assumptions.prices[item->index] * count *
                            (item->offer->committed() ? kHoursInYear : year.new_node_hours / new_nodes);
    rent_and_share.second += count / new_nodes;
  }
  return rent_and_share;
}

}  // namespace

double Value::lifetime_cost() const { return std::accumulate(costs.begin(), costs.end(), 0.0); }

Value value_of(const Bid& bid, const Assumptions& assumptions, std::span<const Yearly> years, double size) {
  Value value;
  add_purchase(bid, assumptions, size, value);
  if (years.empty()) return value;
  const config::Costs& costs = assumptions.costs;
  const auto standing = standing_costs(bid, assumptions, size);
  const auto count = static_cast<double>(years.size());
  double worth = 1;
  value.meets_demand = true;
  for (const Yearly& year : years) {
    worth /= 1 + costs.discount_rate();
    const auto [rent, rented_share] = rent_of(bid, assumptions, year);
    const double energy = energy_cost(year.site_joules - rented_share * year.new_joules, costs);
    auto paid = standing;
    paid[kRent] = rent;
    paid[kBusyEnergy] = energy - paid[kIdleEnergy];
    for (int part = 0; part < kCostPartCount; ++part) {
      value.costs.at(part) += worth * paid.at(part);
      value.yearly_cost += paid.at(part) / count;
    }
    value.yearly_energy_cost += energy / count;
    value.running_kg += year.site_joules / kJoulesPerKWh * costs.pue() * costs.kg_co2_per_kwh();
    const double done = std::inner_product(year.done.begin(), year.done.end(), assumptions.weights.begin(), 0.0);
    const double asked = std::inner_product(year.asked.begin(), year.asked.end(), assumptions.weights.begin(), 0.0);
    value.work += done;
    value.discounted_work += worth * done;
    value.asked_work += asked;
    value.meets_demand = value.meets_demand && done >= (1 - kMostUnmet) * asked;
    value.years_met += value.meets_demand ? 1 : 0;
    value.queued_seconds += year.queued_seconds / count;
    value.new_node_hours += year.new_node_hours;
  }
  return value;
}

double price_of_nodes(const Bid& bid, const Assumptions& assumptions) {
  const Value value = value_of(bid, assumptions, {});
  return value.costs[kHardware] + value.costs[kNetwork];
}

double peak_of(const Market& market, const Bid& bid) {
  const Precision precision = parse_precision(market.purchase().peak_precision());
  double peak = 0;
  for (const auto& [item, count] : bid.added) {
    const NodeType& type = item->type;
    if (type.accelerators.empty()) peak += 1.0 * count * type.sockets * matrix_peak(type.cpu, precision);
    for (const Accelerators& group : type.accelerators)
      peak += 1.0 * count * group.count * matrix_peak(group.device, precision);
  }
  return peak;
}

}  // namespace tercel
