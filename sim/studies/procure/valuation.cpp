#include "sim/studies/procure/valuation.h"

#include <numeric>

#include "sim/studies/costs.h"
#include "sim/studies/targets.h"

namespace tercel {
namespace {

using CostParts = std::array<double, kCostPartCount>;

double price_in(const Bid& bid, const Item& item, const Assumptions& assumptions) {
  return assumptions.prices[item.index] * (item.is_bought() ? bid.price_factor : 1);
}

/// Calls `pay(part, amount, time)` for all that is bought within the service life.
template <class Pay>
void for_each_purchase(const Bid& bid, const Assumptions& assumptions, double size, Pay pay) {
  for (const auto& [item, count] : bid.added) {
    const double time = bid.years_of(*item).from;
    if (!item->is_bought() || time >= assumptions.years()) continue;
    pay(kHardware, size * count * price_in(bid, *item, assumptions), time);
    pay(kNetwork, size * count * price_with_network(*item, 0, assumptions.costs), time);
  }
  for (const auto& [offer, years] : bid.steps) {
    if (years.from < assumptions.years()) pay(kOtherCosts, offer->other_capital(), years.from);
  }
}

void add_purchases(const Bid& bid, const Assumptions& assumptions, double size, Value& value) {
  const auto worth_at = [&](double time) { return std::pow(1 + assumptions.costs.discount_rate(), -time); };
  for_each_purchase(bid, assumptions, size, [&](CostPart part, double amount, double time) {
    value.capital += amount;
    value.price_of_nodes += part != kOtherCosts ? amount : 0;
    value.costs.at(part) += time > 0 ? amount * worth_at(time) : amount;
    if (time > 0) value.costs[kValueLeft] -= amount * time / assumptions.years() * worth_at(assumptions.years());
  });
  for (const auto& [item, count] : bid.added) {
    if (item->needs_port) value.costs[kPorting] = assumptions.porting_cost;
    if (!item->is_rented) value.embodied_kg += size * count * item->offer->embodied_kg_co2_per_node();
  }
}

/// Years count from 0.
CostParts running_costs(const Bid& bid, const Assumptions& assumptions, const Yearly& replayed, int year, double size) {
  CostParts costs{};
  const double* held = replayed.held.data();
  const auto add = [&](const Item& item, double count) {
    const double hours = *held++;
    const double nodes = count * bid.years_of(item).share_of(year);
    const double price = price_in(bid, item, assumptions);
    if (item.is_rented) {
      costs[kRent] += price * (item.offer->committed() ? nodes * kHoursInYear : hours);
      return;
    }
    const Upkeep upkeep = yearly_upkeep(item.description, price, assumptions.costs);
    costs[kIdleEnergy] += energy_cost(nodes * item.idle_watts * kHoursInYear * 3600, assumptions.costs);
    costs[kMaintenance] += nodes * upkeep.maintenance;
    costs[kSpace] += nodes * upkeep.space;
    costs[kStaff] += nodes * upkeep.staff;
  };
  for (const auto& [item, count] : bid.kept) add(*item, count);
  for (const auto& [item, count] : bid.added) add(*item, item->is_rented ? count : size * count);
  for (const auto& [offer, years] : bid.steps) costs[kOtherCosts] += offer->other_yearly() * years.share_of(year);
  costs[kBusyEnergy] =
      energy_cost(replayed.site_joules - replayed.rented_joules, assumptions.costs) - costs[kIdleEnergy];
  return costs;
}

double work_in(const Yearly::ByType& hours, const Assumptions& assumptions) {
  return std::inner_product(hours.begin(), hours.end(), assumptions.weights.begin(), 0.0);
}

}  // namespace

double Value::lifetime_cost() const { return std::accumulate(costs.begin(), costs.end(), 0.0); }

Value value_of(const Bid& bid, const Assumptions& assumptions, std::span<const Yearly> years, double size) {
  Value value;
  add_purchases(bid, assumptions, size, value);
  if (years.empty()) return value;
  const config::Costs& costs = assumptions.costs;
  const auto count = static_cast<double>(years.size());
  double worth = 1;
  value.meets_demand = value.meets_targets = true;
  for (int index = 0; index < std::ssize(years); ++index) {
    const Yearly& year = years[index];
    worth /= 1 + costs.discount_rate();
    const CostParts paid = running_costs(bid, assumptions, year, index, size);
    for (int part = 0; part < kCostPartCount; ++part) {
      value.costs.at(part) += worth * paid.at(part);
      value.yearly_cost += paid.at(part) / count;
    }
    value.yearly_energy_cost += (paid[kIdleEnergy] + paid[kBusyEnergy]) / count;
    value.running_kg += year.site_joules / kJoulesPerKWh * costs.pue() * costs.kg_co2_per_kwh();
    const double done = work_in(year.done, assumptions);
    const double asked = work_in(year.asked, assumptions);
    value.work += done;
    value.discounted_work += worth * done;
    value.asked_work += asked;
    value.meets_demand = value.meets_demand && done >= (1 - kMostUnmet) * asked;
    value.years_met += value.meets_demand ? 1 : 0;
    value.meets_targets = value.meets_targets && std::ranges::equal(year.in_time, assumptions.targets, reaches);
    value.queued_seconds += year.queued_seconds / count;
    value.new_node_hours += year.new_node_hours;
  }
  return value;
}

std::vector<PlanYear> year_by_year(const Bid& bid, const Assumptions& assumptions, std::span<const Yearly> years) {
  std::vector<PlanYear> plan(assumptions.years());
  for_each_purchase(bid, assumptions, 1, [&](CostPart /*part*/, double amount, double time) {
    plan[static_cast<size_t>(time)].capital += amount;
  });
  for (int index = 0; index < assumptions.years(); ++index) {
    PlanYear& year = plan[index];
    for (const auto& [item, count] : bid.all())
      (item->is_rented ? year.rented_nodes : year.owned_nodes) += count * bid.years_of(*item).share_of(index);
    if (years.empty()) continue;
    const CostParts paid = running_costs(bid, assumptions, years[index], index, 1);
    year.rent = paid[kRent];
    year.running_cost = std::accumulate(paid.begin(), paid.end(), -year.rent);
    year.work = work_in(years[index].done, assumptions);
    year.asked_work = work_in(years[index].asked, assumptions);
    year.queued_seconds = years[index].queued_seconds;
    year.in_time = years[index].in_time;
  }
  return plan;
}

double price_with_network(const Item& item, double price, const config::Costs& costs) {
  return price + item.network_price + (item.adds_network ? item.description.nics() * costs.network_per_nic() : 0);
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
