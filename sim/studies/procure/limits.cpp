#include "sim/studies/procure/limits.h"

#include "sim/studies/costs.h"

namespace tercel {
namespace {

void check_at_most(const config::PurchaseLimits& limits, Finding::Code code, double amount, double limit,
                   std::vector<Breach>& breaches) {
  if (amount > limit * (1 + 1e-12))
    breaches.push_back(
        {{.code = code,
          .figures = {amount, limit, static_cast<double>(limits.scope()), static_cast<double>(limits.power_basis())}},
         amount / limit});
}

}  // namespace

Footprint footprint_of(const Market& market, const Bid& bid) {
  const config::PurchaseLimits& limits = market.purchase().limits();
  Footprint footprint;
  const auto add = [&](const Item& item, double count) {
    if (item.is_rented()) return;
    const double kw =
        (limits.power_basis() == config::PurchaseLimits::NAMEPLATE ? item.nameplate_watts : item.modelled_watts) / 1e3;
    const double in_rack = std::floor(std::min(kUnitsInRack / rack_units_of(item.description),
                                               limits.has_rack_kw() ? limits.rack_kw() / kw : kUnlimited));
    footprint.power_kw += count * kw;
    footprint.heat_kw += count * item.modelled_watts / 1e3;
    footprint.racks += count / (item.offer == nullptr ? std::max(in_rack, 1.0) : in_rack);
  };
  const bool is_total = limits.scope() == config::PurchaseLimits::TOTAL;
  for (const Item& item : market.owned()) {
    const bool is_kept = std::ranges::count(bid.kept, &item, &Bid::Nodes::item) > 0;
    if (is_kept == is_total) add(item, is_kept ? item.type.count : -item.type.count);
  }
  for (const auto& [item, count] : bid.added) add(*item, count);
  footprint.racks = std::ceil(footprint.racks - 1e-9) + 0.0;
  return footprint;
}

std::vector<Breach> breaches_of(const Market& market, const Bid& bid, const Assumptions& assumptions) {
  using enum Finding::Code;
  const config::PurchaseLimits& limits = market.purchase().limits();
  std::vector<Breach> breaches;
  for (const auto& [item, count] : bid.added) {
    if (item->misfit) breaches.push_back({*item->misfit});
  }
  const Footprint footprint = footprint_of(market, bid);
  if (limits.has_capital())
    check_at_most(limits, kOverCapital, value_of(bid, assumptions, {}).capital, limits.capital(), breaches);
  if (limits.has_power_kw()) check_at_most(limits, kOverPower, footprint.power_kw, limits.power_kw(), breaches);
  if (limits.has_cooling_kw()) check_at_most(limits, kOverHeat, footprint.heat_kw, limits.cooling_kw(), breaches);
  if (std::isinf(footprint.racks)) {
    breaches.push_back({{kNodeOverRack}});
  } else if (limits.has_racks()) {
    check_at_most(limits, kOverRacks, footprint.racks, limits.racks(), breaches);
  }
  return breaches;
}

double worst_excess(std::span<const Breach> breaches) {
  return breaches.empty() ? 0 : std::ranges::max(breaches, {}, &Breach::excess).excess;
}

void check_spending(const config::PurchaseLimits& limits, const Value& value, double lifetime_cost,
                    std::vector<Breach>& breaches) {
  if (limits.has_lifetime_cost()) {
    check_at_most(limits, Finding::Code::kOverLifetimeCost, lifetime_cost, limits.lifetime_cost(), breaches);
  } else if (value.costs[kRent] > 0 && limits.has_capital()) {
    // Otherwise, with only capital limited, a cloud that does more would win at any price.
    check_at_most(limits, Finding::Code::kRentOverCapital, value.capital + value.costs[kRent], limits.capital(),
                  breaches);
  }
}

double affordable_share(const Market& market, const Bid& bid, const Assumptions& assumptions) {
  const config::PurchaseLimits& limits = market.purchase().limits();
  const Value value = value_of(bid, assumptions, {});
  const double over = value.capital - limits.capital();
  return limits.has_capital() && over > 0 ? std::max(0.0, 1 - over / (value.costs[kHardware] + value.costs[kNetwork]))
                                          : 1;
}

}  // namespace tercel
