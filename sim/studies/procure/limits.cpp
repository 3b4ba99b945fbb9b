#include "sim/studies/procure/limits.h"

#include <fmt/core.h>

#include "sim/studies/costs.h"

namespace tercel {
namespace {

void check_at_most(double amount, bool has_limit, double limit, const std::function<std::string(double)>& text,
                   const std::string& what, std::vector<Breach>& breaches) {
  if (has_limit && amount > limit * (1 + 1e-12))
    breaches.push_back(
        {fmt::format("{} is {}, over the limit of {}", what, text(amount), text(limit)), amount / limit});
}

std::string exact_dollars(double amount) { return "$" + readable(amount); }

}  // namespace

Footprint footprint_of(const Market& market, const Bid& bid) {
  const config::PurchaseLimits& limits = market.purchase().limits();
  Footprint footprint;
  for (size_t i = 0; i < bid.counts.size(); ++i) {
    const Item& item = market.items()[i];
    const bool is_there_now = item.offer == nullptr && limits.scope() == config::PurchaseLimits::ADDED;
    const double count = item.is_rented() ? 0 : bid.counts[i] - (is_there_now ? item.type.count : 0);
    const double kw =
        (limits.power_basis() == config::PurchaseLimits::NAMEPLATE ? item.nameplate_watts : item.modelled_watts) / 1e3;
    const double in_rack = std::floor(std::min(kUnitsInRack / rack_units_of(item.description),
                                               limits.has_rack_kw() ? limits.rack_kw() / kw : kUnlimited));
    footprint.power_kw += count * kw;
    footprint.heat_kw += count * item.modelled_watts / 1e3;
    if (count != 0) footprint.racks += count / (item.offer == nullptr ? std::max(in_rack, 1.0) : in_rack);
  }
  footprint.racks = std::ceil(footprint.racks - 1e-9) + 0.0;
  return footprint;
}

std::vector<Breach> breaches_of(const Market& market, const Bid& bid, const World& world) {
  const config::PurchaseLimits& limits = market.purchase().limits();
  std::vector<Breach> breaches;
  for (size_t i = market.own_items(); i < bid.counts.size(); ++i) {
    if (bid.counts[i] > 0 && !market.items()[i].misfit.empty()) breaches.push_back({market.items()[i].misfit});
  }
  const Footprint footprint = footprint_of(market, bid);
  const std::string scope = limits.scope() == config::PurchaseLimits::ADDED ? "added " : "total ";
  const auto kilowatts = [](double amount) { return fmt::format("{:.1f} kW", amount); };
  check_at_most(value_of(market, bid, world, {}).capital, limits.has_capital(), limits.capital(), exact_dollars,
                "capital", breaches);
  check_at_most(
      footprint.power_kw, limits.has_power_kw(), limits.power_kw(), kilowatts,
      scope + (limits.power_basis() == config::PurchaseLimits::NAMEPLATE ? "nameplate power" : "modelled power"),
      breaches);
  check_at_most(footprint.heat_kw, limits.has_cooling_kw(), limits.cooling_kw(), kilowatts, scope + "heat", breaches);
  if (std::isinf(footprint.racks)) {
    breaches.push_back({"one of its nodes is more than a rack can hold, power or cool"});
  } else {
    check_at_most(
        footprint.racks, limits.has_racks(), limits.racks(), [](double racks) { return counted(racks, "rack"); },
        scope + "space", breaches);
  }
  return breaches;
}

void check_spending(const config::PurchaseLimits& limits, const Value& value, double lifetime_cost,
                    std::vector<Breach>& breaches) {
  check_at_most(lifetime_cost, limits.has_lifetime_cost(), limits.lifetime_cost(), exact_dollars, "lifetime cost",
                breaches);
  // Otherwise, with only capital limited, a cloud that does more would win at any price.
  check_at_most(value.capital + value.costs[kRent],
                value.costs[kRent] > 0 && limits.has_capital() && !limits.has_lifetime_cost(), limits.capital(),
                exact_dollars, "rent, which counts as capital unless `lifetime_cost` is limited,", breaches);
}

}  // namespace tercel
