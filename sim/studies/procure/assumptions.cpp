#include "sim/studies/procure/assumptions.h"

#include <fmt/format.h>
#include <fnmatch.h>

#include "base/protobuf_lists.h"
#include "base/text.h"

namespace tercel {
namespace {

using enum Uncertainty::Kind;

// Assumed 80% intervals: a factor either way for estimated prices and other costs, and a margin for the ported share.
constexpr double kPriceFactor = 1.2;
constexpr double kCostFactor = 1.4;
constexpr double kNetworkFactor = 2;
constexpr double kPortedMargin = 0.25;

bool matches_timeouts(std::string_view pattern) {
  return fnmatch(std::string(trim(pattern)).c_str(), "TIMEOUT", FNM_CASEFOLD) == 0;
}

/// Its range is `range` times its value either way.
Uncertainty by_factor(Uncertainty one, const Assumptions& stated, double range, double factor, std::string draw_key) {
  one.least = one.get(stated) / range;
  one.most = one.get(stated) * range;
  one.factor = factor;
  one.draw_key = std::move(draw_key);
  return one;
}

void add_prices(const Item& item, const Assumptions& stated, std::vector<Uncertainty>& all) {
  if (item.is_rented) {
    const bool is_assumed = basis_of(*item.offer, {"rent_per_node_hour"}) == Basis::kAssumed;
    all.push_back(
        by_factor({kRentalRate, {&item}}, stated, 10, kPriceFactor, is_assumed ? "rent of " + item.device : ""));
  } else if (item.is_bought()) {
    all.push_back(
        by_factor({kPrice, {&item}}, stated, 4, kPriceFactor, item.is_quoted ? "" : "price of " + item.device));
  }
}

void add_speeds(const Market& market, const Assumptions& stated, const UncertaintyScope& scope,
                std::vector<Uncertainty>& all) {
  for (const auto& [device, error] : scope.errors) {
    const double spread = error.spread();
    Uncertainty speed{.kind = kSpeed, .error = error};
    for (const Item& item : market.offered()) {
      if (item.device == device) speed.items.push_back(&item);
    }
    Uncertainty& added = all.emplace_back(
        by_factor(speed, stated, std::exp(Uncertainty::kFurthest * spread), std::exp(spread), "speed of " + device));
    added.least = significant(added.least, 3);
    added.most = significant(added.most, 3);
  }
}

/// Neither goes past the demand that is replayed.
void add_demand(const Assumptions& stated, double most_load, std::vector<Uncertainty>& all) {
  const int years = stated.years();
  if (years > 1)
    all.push_back({.kind = kGrowth,
                   .most = std::max(stated.growth, std::pow(most_load, 1.0 / (years - 1)) - 1),
                   .margin = stated.growth_margin,
                   .draw_key = "growth"});
  int longest = years;
  while (longest < std::min(30, 2 * years) && stated.load_in(longest) <= most_load) ++longest;
  all.push_back({.kind = kLife, .least = 1, .most = 1.0 * longest, .margin = 1});
}

void add_costs(const Market& market, const Assumptions& stated, std::vector<Uncertainty>& all) {
  using config::Costs;
  for (const int number : {Costs::kPricePerKwhFieldNumber, Costs::kPueFieldNumber, Costs::kDiscountRateFieldNumber,
                           Costs::kMaintenanceShareFieldNumber, Costs::kSpacePerRackYearFieldNumber,
                           Costs::kStaffPerNodeYearFieldNumber, Costs::kNetworkPerNicFieldNumber}) {
    const auto* field = Costs::descriptor()->FindFieldByNumber(number);
    const bool is_pue = number == Costs::kPueFieldNumber;
    const bool is_assumed = basis_of(market.costs(), {field->name()}) == Basis::kAssumed;
    Uncertainty& cost = all.emplace_back(by_factor({.kind = kCost, .field = field}, stated, is_pue ? 2 : 10,
                                                   is_pue ? 1.1 : kCostFactor, is_assumed ? field->name() : ""));
    cost.least = is_pue ? 1 : 0;
    if (number == Costs::kDiscountRateFieldNumber || number == Costs::kMaintenanceShareFieldNumber)
      cost.most = std::min(cost.most, 1.0);
  }
}

}  // namespace

Assumptions::Assumptions(const Market& market)
    : costs(market.costs()),
      growth(market.purchase().growth()),
      growth_margin(market.purchase().has_growth_margin() ? market.purchase().growth_margin() : 0.05 + growth / 3),
      ported_share(market.purchase().ported_share()),
      porting_cost(market.purchase().porting_cost()),
      unknown_work(market.projection().unknown_work()),
      timeouts_speed_up(std::ranges::none_of(split(market.projection().fixed_states(), ','), matches_timeouts)),
      network_share(market.contention().unknown_network_share()),
      is_by_year(market.has_plans() || market.purchase().has_price_fall()) {
  for (const config::Target& target : market.targets()) targets.push_back(target.share());
  // Every draw copies them.
  costs.clear_cite();
  for (const Item& item : market.items()) {
    prices.push_back(item.is_rented ? item.offer->rent_per_node_hour() : item.price);
    const auto* speed = item.offer != nullptr ? find_element(market.purchase().speeds(), item.device) : nullptr;
    speeds.push_back(speed != nullptr ? speed->value() : 1);
  }
  for (const auto& [name, weight] : market.weights()) weights.push_back(weight);
}

std::string fixed_states_with(const Market& market, bool timeouts_speed_up) {
  std::vector<std::string_view> patterns = split(market.projection().fixed_states(), ',');
  std::erase_if(patterns, matches_timeouts);
  if (!timeouts_speed_up) patterns.insert(patterns.begin(), "TIMEOUT");
  return patterns.empty() ? "none" : fmt::format("{}", fmt::join(patterns, ","));
}

double Uncertainty::get(const Assumptions& assumptions) const {
  switch (kind) {
    case kPrice:
    case kRentalRate:
      return assumptions.prices[items[0]->index];
    case kSpeed:
      return assumptions.speeds[items[0]->index];
    case kGrowth:
      return assumptions.growth;
    case kLife:
      return assumptions.years();
    case kPortedShare:
      return assumptions.ported_share;
    case kPortingCost:
      return assumptions.porting_cost;
    case kTimeouts:
      return assumptions.timeouts_speed_up ? 1 : 0;
    case kNetworkShare:
      return assumptions.network_share;
    case kCost:
      return config::Costs::GetReflection()->GetDouble(assumptions.costs, field);
    case kWeight:
      return assumptions.weights[recorded_type];
  }
  return NAN;
}

void Uncertainty::set(Assumptions& assumptions, double value) const {
  switch (kind) {
    case kPrice:
    case kRentalRate:
    case kSpeed:
      for (const Item* item : items) (kind == kSpeed ? assumptions.speeds : assumptions.prices)[item->index] = value;
      break;
    case kGrowth:
      assumptions.growth = value;
      break;
    case kLife:
      assumptions.costs.set_life_years(std::lround(value));
      break;
    case kPortedShare:
      assumptions.ported_share = value;
      break;
    case kPortingCost:
      assumptions.porting_cost = value;
      break;
    case kTimeouts:
      assumptions.timeouts_speed_up = value > 0.5;
      break;
    case kNetworkShare:
      assumptions.network_share = value;
      break;
    case kCost:
      config::Costs::GetReflection()->SetDouble(&assumptions.costs, field, value);
      break;
    case kWeight:
      assumptions.weights[recorded_type] = value;
  }
}

double Uncertainty::moved(double value, double along) const {
  if (kind == kTimeouts) return along > 0 ? 1 : 0;
  return std::clamp(value * std::pow(factor, along) + along * margin, least, most);
}

bool Uncertainty::needs_replays() const {
  return kind == kSpeed || kind == kGrowth || kind == kLife || kind == kPortedShare || kind == kTimeouts ||
         kind == kNetworkShare;
}

std::string Uncertainty::setting(const Market& market, double value) const {
  switch (kind) {
    case kPrice:
      return fmt::format("{}.price_usd={}", items[0]->path.text(), value);
    case kRentalRate:
      return fmt::format("{}.rent_per_node_hour={}", items[0]->offer_path.text(), value);
    case kSpeed:
      return fmt::format("purchase.speeds={{ name: {} value: {} }}", as_literal(items[0]->device), value);
    case kGrowth:
      return fmt::format("purchase.growth={}", value);
    case kLife:
      return fmt::format("costs.life_years={}", value);
    case kPortedShare:
      return fmt::format("purchase.ported_share={}", value);
    case kPortingCost:
      return fmt::format("purchase.porting_cost={}", value);
    case kTimeouts:
      return "projection.fixed_states=" + fixed_states_with(market, value > 0.5);
    case kNetworkShare:
      return fmt::format("contention.unknown_network_share={}", value);
    case kCost:
      return fmt::format("costs.{}={}", field->name(), value);
    case kWeight:
      return fmt::format("purchase.weights={{ name: {} value: {} }}", as_literal(market.weights()[recorded_type].first),
                         value);
  }
  return {};
}

double most_growth(const Assumptions& stated) { return stated.growth + Uncertainty::kFurthest * stated.growth_margin; }

std::vector<Uncertainty> uncertainties_of(const Market& market, const Assumptions& stated, std::span<const Bid> bids,
                                          const UncertaintyScope& scope) {
  std::vector<bool> is_added(market.items().size());
  for (const Bid& bid : bids) {
    for (const Bid::Nodes& nodes : bid.added) is_added[nodes.item->index] = true;
  }
  std::vector<Uncertainty> all;
  bool needs_port = false;
  for (const Item& item : market.offered()) {
    if (is_added[item.index]) add_prices(item, stated, all);
    needs_port = needs_port || (is_added[item.index] && item.needs_port);
  }
  add_speeds(market, stated, scope, all);
  add_demand(stated, scope.most_load, all);
  if (needs_port) {
    const double reach = Uncertainty::kFurthest * kPortedMargin;
    all.push_back({.kind = kPortedShare,
                   .least = significant(std::max(0.0, stated.ported_share - reach), 6),
                   .most = significant(std::min(1.0, stated.ported_share + reach), 6),
                   .margin = kPortedMargin,
                   .draw_key = "ported share"});
    all.push_back(by_factor({kPortingCost}, stated, 20, 2, "porting cost"));
  }
  if (scope.has_timeouts)
    all.push_back({.kind = kTimeouts, .most = 1, .draw_key = market.projection().has_fixed_states() ? "" : "timeouts"});
  if (market.has_networks()) {
    const bool is_given = market.contention().has_unknown_network_share();
    Uncertainty& share =
        all.emplace_back(by_factor({kNetworkShare}, stated, std::pow(kNetworkFactor, Uncertainty::kFurthest),
                                   kNetworkFactor, is_given ? "" : "network share"));
    share.least = significant(share.least, 2);
    share.most = std::min(1.0, significant(share.most, 2));
  }
  add_costs(market, stated, all);
  for (size_t type = 0; type < stated.weights.size() && stated.weights.size() > 1; ++type)
    all.push_back(by_factor({.kind = kWeight, .recorded_type = type}, stated, 4, kCostFactor, ""));
  std::erase_if(all, [](const Uncertainty& one) { return one.least == one.most; });
  return all;
}

}  // namespace tercel
