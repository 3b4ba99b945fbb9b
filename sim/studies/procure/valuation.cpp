#include "sim/studies/procure/valuation.h"

#include <fmt/core.h>

#include <numeric>

#include "sim/studies/costs.h"

namespace tercel {
namespace {

/// Scores, and amounts of work, that differ by less than this share are equal.
constexpr double kTie = 1e-3;
/// A site that leaves less than this undone keeps up with its demand; the rest is jobs that straddle the window's ends.
constexpr double kKeepsUp = 0.01;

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
    costs[kMaintenance] += bid.counts[i] * world.prices[i] * world.costs.maintenance_share();
    costs[kSpace] += bid.counts[i] * rack_units_of(item.description) / kUnitsInRack * world.costs.space_per_rack_year();
    costs[kStaff] += bid.counts[i] * world.costs.staff_per_node_year();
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

void check_at_most(double amount, bool has_limit, double limit, const std::function<std::string(double)>& text,
                   const std::string& what, std::vector<Breach>& breaches) {
  if (has_limit && amount > limit * (1 + 1e-12))
    breaches.push_back(
        {fmt::format("{} is {}, over the limit of {}", what, text(amount), text(limit)), amount / limit});
}

std::string exact_dollars(double amount) { return "$" + readable(amount); }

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

Judge::Judge(const Market& market) : market_(market) {
  is_against_nothing_ = std::ranges::any_of(market.purchase().offers(), [](const config::Offer& offer) {
    return offer.nodes().empty() && offer.retires().empty();
  });
}

Standing Judge::standing_of(const Bid& bid, const World& world, const Value& value, const Value& unchanged) const {
  const config::PurchaseLimits& limits = market_.purchase().limits();
  const Value against = is_against_nothing_ ? Value() : unchanged;
  Standing standing{value, value.lifetime_cost() - against.lifetime_cost(), value.work - against.work,
                    breaches_of(market_, bid, world)};
  check_at_most(standing.lifetime_cost, limits.has_lifetime_cost(), limits.lifetime_cost(), exact_dollars,
                "lifetime cost", standing.breaches);
  // Otherwise, with only capital limited, a cloud that does more would win at any price.
  check_at_most(value.capital + value.costs[kRent],
                value.costs[kRent] > 0 && limits.has_capital() && !limits.has_lifetime_cost(), limits.capital(),
                exact_dollars, "rent, which counts as capital unless `lifetime_cost` is limited,", standing.breaches);
  const bool keeps_up =
      !is_against_nothing_ && unchanged.most_unmet_share < kKeepsUp && standing.added_work < kKeepsUp * against.work;
  if (keeps_up) standing.added_work = std::min(standing.added_work, 0.0);
  if (limits.must_add_work() && standing.added_work <= kTie * against.work)
    standing.breaches.push_back({keeps_up && value.work > (1 - kKeepsUp) * against.work
                                     ? "it adds no work, since the site keeps up with the expected demand"
                                     : "it adds no work"});
  return standing;
}

double Judge::score_of(const Standing& standing) const {
  switch (market_.purchase().objective()) {
    case config::Purchase::MOST_WORK:
      return standing.added_work;
    case config::Purchase::LEAST_WAIT:
      return -standing.value.queued_seconds;
    default:
      return standing.added_work > 0 ? -standing.cost_per_work() : -kUnlimited;
  }
}

std::vector<size_t> Judge::ranking_of(std::span<const Standing> standings) const {
  std::vector<size_t> ranking;
  for (size_t i = 0; i < standings.size(); ++i) {
    if (standings[i].breaches.empty()) ranking.push_back(i);
  }
  std::ranges::stable_sort(ranking, std::greater(), [&](size_t i) { return score_of(standings[i]); });
  if (ranking.empty()) return ranking;
  const double best = score_of(standings[ranking[0]]);
  const auto tied =
      std::ranges::find_if(ranking, [&](size_t i) { return score_of(standings[i]) < best - kTie * std::abs(best); });
  std::stable_sort(ranking.begin(), tied,
                   [&](size_t a, size_t b) { return standings[a].lifetime_cost < standings[b].lifetime_cost; });
  return ranking;
}

}  // namespace tercel
