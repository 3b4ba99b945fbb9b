#include "sim/studies/procure/world.h"

#include <fmt/core.h>

#include "base/protobuf_lists.h"

namespace tercel {
namespace {

// Assumed 80% intervals: a factor either way for estimated prices and other costs, and a margin for the ported share.
constexpr double kPriceFactor = 1.2;
constexpr double kCostFactor = 1.4;
constexpr double kPortedMargin = 0.25;

template <class Member>
Dial dial_on(const std::string& label, const std::string& setting, Member member) {
  return {.label = label,
          .setting = setting,
          .get = [member](const World& world) { return member(world); },
          .set = [member](World& world, double value) { member(world) = value; }};
}

Dial around(Dial dial, const World& world, double range, double interval, std::string draw = {}) {
  const double value = dial.get(world);
  std::tie(dial.least, dial.most, dial.low, dial.high) =
      std::tuple(value / range, value * range, value / interval, value * interval);
  dial.draw = std::move(draw);
  return dial;
}

void add_demand(const World& world, bool needs_port, std::vector<Dial>& dials) {
  Dial& growth = dials.emplace_back(dial_on(
      "Yearly growth of demand", "purchase.growth=", [](auto& of) -> auto& { return of.growth; }));
  const double margin = 0.05 + world.growth / 3;
  std::tie(growth.most, growth.low, growth.high) =
      std::tuple(std::max(0.5, 2 * world.growth), std::max(0.0, world.growth - margin), world.growth + margin);
  growth.needs_replays = true;
  growth.draw = "growth";
  const double years = world.years();
  dials.push_back({.label = "Service life (years)",
                   .setting = "costs.life_years=",
                   .least = 1,
                   .most = std::min(30.0, 2 * years),
                   .low = std::max(1.0, years - 1),
                   .high = years + 1,
                   .get = [](const World& of) { return of.years(); },
                   .set = [](World& of, double value) { of.costs.set_life_years(std::lround(value)); },
                   .needs_replays = true,
                   .is_whole = true});
  if (!needs_port) return;
  Dial& ported = dials.emplace_back(dial_on(
      "Share of users who port", "purchase.ported_share=", [](auto& of) -> auto& { return of.ported_share; }));
  std::tie(ported.most, ported.low, ported.high) = std::tuple(1, std::max(0.0, world.ported_share - kPortedMargin),
                                                              std::min(1.0, world.ported_share + kPortedMargin));
  ported.needs_replays = true;
  ported.draw = "ported";
  dials.push_back(
      around(dial_on(
                 "Cost of porting", "purchase.porting_cost=", [](auto& of) -> auto& { return of.porting_cost; }),
             world, 20, 2, "porting"));
}

void add_costs(const World& world, std::vector<Dial>& dials) {
  for (const auto& [name, label] : {std::pair("price_per_kwh", "Price of a kWh"),
                                    {"pue", "PUE"},
                                    {"discount_rate", "Discount rate"},
                                    {"maintenance_share", "Maintenance, as a share of price"},
                                    {"space_per_rack_year", "Space for a rack, each year"},
                                    {"staff_per_node_year", "Staff for a node, each year"},
                                    {"network_per_nic", "Network for each card"}}) {
    const auto* field = config::Costs::descriptor()->FindFieldByName(name);
    const Dial dial{
        .label = label,
        .setting = fmt::format("costs.{}=", name),
        .get = [field](const World& of) { return config::Costs::GetReflection()->GetDouble(of.costs, field); },
        .set = [field](World& of,
                       double value) { config::Costs::GetReflection()->SetDouble(&of.costs, field, value); }};
    const bool is_assumed = basis_of(world.costs, {name}) == Basis::kAssumed;
    const bool is_pue = field->name() == "pue";
    Dial& added =
        dials.emplace_back(around(dial, world, is_pue ? 2 : 10, is_pue ? 1.1 : kCostFactor, is_assumed ? name : ""));
    added.least = is_pue ? 1 : 0;
    added.low = std::max(added.low, added.least);
    if (field->name() == "discount_rate" || field->name() == "maintenance_share")
      added.most = std::min(added.most, 1.0);
  }
}

void add_item(const Market& market, const World& world, size_t index, double spread, std::vector<Dial>& dials) {
  const Item& item = market.items()[index];
  const auto price = [index](auto& of) -> auto& { return of.prices[index]; };
  if (item.is_rented()) {
    const std::string offer = item.offer_path.text();
    const bool is_assumed = basis_of(*item.offer, {"rent_per_node_hour"}) == Basis::kAssumed;
    dials.push_back(around(dial_on("Rent of " + item.offer->name(), offer + ".rent_per_node_hour=", price), world, 10,
                           kPriceFactor, is_assumed ? offer : ""));
  } else if (!item.offer->donated()) {
    const std::string label =
        item.offer->nodes_size() > 1 ? item.type.name + " in " + item.offer->name() : item.offer->name();
    dials.push_back(around(dial_on("Node price of " + label, item.path.text() + ".price_usd=", price), world, 4,
                           kPriceFactor, item.is_quoted ? "" : "price " + item.device));
  }
  const std::string label = "Relative speed of " + item.device;
  if (spread == 0 || std::ranges::count(dials, label, &Dial::label) > 0) return;
  const Dial speed{.label = label,
                   .setting = fmt::format("purchase.speeds={{ name: {} value: ", as_literal(item.device)),
                   .setting_end = " }",
                   .get = [index](const World& of) { return of.speeds[index]; },
                   .set =
                       [&market, device = item.device](World& of, double value) {
                         for (size_t i = market.own_items(); i < of.speeds.size(); ++i)
                           of.speeds[i] = market.items()[i].device == device ? value : of.speeds[i];
                       },
                   .needs_replays = true};
  dials.push_back(around(speed, world, 3, std::exp(spread), label));
}

}  // namespace

World::World(const Market& market, config::Projection::UnknownWork treatment)
    : costs(market.costs()),
      growth(market.purchase().growth()),
      ported_share(market.purchase().ported_share()),
      porting_cost(market.purchase().porting_cost()),
      unknown_work(treatment) {
  for (const Item& item : market.items()) {
    prices.push_back(item.is_rented() ? item.offer->rent_per_node_hour() : item.price);
    const auto* speed = item.offer != nullptr ? find_element(market.purchase().speeds(), item.device) : nullptr;
    speeds.push_back(speed != nullptr ? speed->value() : 1);
  }
  for (const auto& [name, weight] : market.weights()) weights.push_back(weight);
}

std::vector<Dial> dials_of(const Market& market, const World& world, std::span<const Bid> bids,
                           std::span<const double> spreads) {
  std::vector<Dial> dials;
  bool needs_port = false;
  for (size_t i = market.own_items(); i < market.items().size(); ++i) {
    if (std::ranges::none_of(bids, [&](const Bid& bid) { return bid.counts[i] > 0; })) continue;
    needs_port = needs_port || market.items()[i].needs_port;
    add_item(market, world, i, spreads[i], dials);
  }
  add_demand(world, needs_port, dials);
  add_costs(world, dials);
  for (size_t i = 0; i < world.weights.size() && world.weights.size() > 1; ++i) {
    const std::string& name = market.weights()[i].first;
    Dial weight = dial_on(
        "Weight of work on " + name,
        fmt::format("purchase.weights={{ name: {} value: ", as_literal(name)), [i](auto& of) -> auto& {
          return of.weights[i];
        });
    weight.setting_end = " }";
    dials.push_back(around(weight, world, 4, kCostFactor));
  }
  std::erase_if(dials, [](const Dial& dial) { return dial.least == dial.most; });
  return dials;
}

}  // namespace tercel
